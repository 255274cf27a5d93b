#include "report/axis.hpp"

#include <algorithm>

#include "report/html.hpp"

namespace baum::report {
namespace {

constexpr std::size_t longest_name = 24;

/// With a true minus, and with commas if the axis reaches five digits.
std::string label_of(double value, double step, double reach) {
  const bool has_commas = reach >= 1e4;
  const double size = std::abs(value);
  const char* const sign = value < 0 ? "−" : "";
  const auto digits = [](double number) {
    return static_cast<int>(std::floor(std::log10(number) + 1e-9));
  };
  if (size < step / 2) return "0";
  if (reach >= 1e12 || step >= 1e7 || size < 1e-4)
    return cat(sign, significant(size, digits(size) - digits(step) + 1));
  const std::string plain = decimals(size, std::max(0, -digits(step)));
  const std::size_t whole = std::min(plain.find('.'), plain.size());
  std::string text = sign;
  for (std::size_t place = 0; place < plain.size(); ++place) {
    if (has_commas && place > 0 && place < whole && (whole - place) % 3 == 0) text += ',';
    text += plain[place];
  }
  return text;
}

std::vector<Tick> logarithmic_ticks(double least, double most, double count) {
  const double decades = std::log10(most / least);
  const int stride = static_cast<int>(decades / count) + 1;
  std::vector<Tick> ticks;
  for (int power = static_cast<int>(std::floor(std::log10(least) / stride)) * stride;
       power <= std::log10(most); power += stride) {
    for (const double multiple : {1, 2, 5}) {
      const double value = multiple * std::pow(10, power);
      if (value >= least && value <= most && (multiple == 1 || 2.5 * decades <= count))
        ticks.push_back({value, label_of(value, std::pow(10, power), most)});
    }
  }
  return ticks;
}

}  // namespace

Axis Axis::of_names(std::string title, const Names& names) {
  std::vector<Tick> ticks;
  for (const std::string& name : names)
    ticks.push_back({static_cast<double>(ticks.size()), shorten(name, longest_name)});
  return {std::move(title), Scale::linear, -0.5, static_cast<double>(names.size()) - 0.5, ticks};
}

void Axis::cover(double value) {
  if (!std::isfinite(value) || (scale == Scale::logarithmic && value <= 0)) return;
  least = std::min(least, value);
  most = std::max(most, value);
}

Axis Axis::padded(double share) const {
  Axis wider = *this;
  if (least > most) wider.least = wider.most = 1;
  if (scale == Scale::logarithmic) {
    const double factor = wider.most > wider.least ? std::pow(wider.most / wider.least, share) : 2;
    wider.least /= factor;
    wider.most *= factor;
    return wider;
  }
  // A range that is only rounding would have ticks that all read alike.
  const double length = wider.most - wider.least;
  const double size = std::abs(wider.most);
  const double room = length > 1e-13 * size ? share * length : size > 0 ? size / 20 : 1;
  wider.least -= room;
  wider.most += room;
  return wider;
}

double Axis::share(double value) const {
  if (scale == Scale::logarithmic) return std::log(value / least) / std::log(most / least);
  return (value - least) / (most - least);
}

std::vector<Tick> Axis::choose_ticks(double count) const {
  if (ticks) return *ticks;
  if (scale == Scale::logarithmic) return logarithmic_ticks(least, most, count);
  const double rough = std::max((most - least) / count, scale == Scale::whole ? 1.0 : 0.0);
  const double unit = std::pow(10, std::floor(std::log10(rough)));
  const double step = unit * (rough > 7 * unit     ? 10
                              : rough > 3.2 * unit ? 5
                              : rough > 1.4 * unit ? 2
                                                   : 1);
  std::vector<Tick> chosen;
  for (int index = 0; index <= 2 * count; ++index) {
    const double value = (std::ceil(least / step - 1e-9) + index) * step;
    if (value <= most + 1e-9 * step)
      chosen.push_back({value, label_of(value, step, std::max(most, -least))});
  }
  return chosen;
}

}  // namespace baum::report
