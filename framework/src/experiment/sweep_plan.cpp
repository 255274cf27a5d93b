#include "experiment/sweep_plan.hpp"

#include <numeric>
#include <set>

#include "baum/base/log.hpp"
#include "baum/experiment/config.hpp"

namespace baum {
namespace {

constexpr std::array own_keys = {"sweep", "repeats", "rank_by"};

bool is_within(const std::string& key, const std::string& block) {
  return key == block || key.starts_with(block + '.');
}

/// As it might be typed.
std::string one_line(const Setting& value) {
  if (value.is_null()) return "null";
  if (value.is_scalar()) return value.as_text();
  if (const Matrix* const table = value.as_table())
    return cat("a table of ", table->rows(), " by ", table->columns());
  std::string text;
  for (std::size_t index = 0; index < value.items().size(); ++index) {
    text += cat(index > 0 ? ", " : "", value.is_map() ? value.keys()[index] + ": " : "",
                one_line(value.items()[index]));
  }
  return value.is_map() ? cat('{', text, '}') : cat('[', text, ']');
}

const Setting& find(const Setting& config, std::string_view key) {
  const std::size_t dot = key.find('.');
  return dot == key.npos ? config[key] : find(config[key.substr(0, dot)], key.substr(dot + 1));
}

/// `value`, which is at `key`, with the paths of data and plugins made absolute.
Setting with_absolute_paths(Setting value, const std::string& key) {
  if (value.is_null()) return value;
  if (key == "data.train" || key == "data.test" || key == "plugins") return absolute_paths(value);
  for (std::size_t index = 0; index < value.keys().size() && (key.empty() || key == "data");
       ++index) {
    const std::string inner =
        key.empty() ? value.keys()[index] : cat(key, '.', value.keys()[index]);
    value.item(index) = with_absolute_paths(value.item(index), inner);
  }
  return value;
}

SweepPlan::Axis axis_of(const std::string& key, std::vector<Setting> values) {
  SweepPlan::Axis axis{key, std::move(values)};
  for (const Setting& value : axis.values) {
    axis.labels.push_back(one_line(value));
    axis.short_labels.push_back(one_line(value.contains("type") ? value["type"] : value));
  }
  if (std::set(axis.short_labels.begin(), axis.short_labels.end()).size() < axis.values.size())
    axis.short_labels = axis.labels;
  return axis;
}

}  // namespace

SweepPlan::SweepPlan(const Setting& config, const Names& overrides)
    : given_(config), base_(config) {
  for (const char* const key : own_keys) base_.erase(key);
  const Options keys(config_schema(), config, "the config");
  const Setting& sweep = keys["sweep"];
  if (!sweep.is_null() && !sweep.is_map())
    sweep.refuse("sweep must be a map of keys to lists, such as {model.states: [2, 3]}");
  add_axes(sweep, "", overrides);

  const Setting& repeats = keys["repeats"];
  double runs = repeats.is_null() ? 1 : repeats.as_number();
  for (const Axis& axis : axes_) runs *= static_cast<double>(axis.values.size());
  if (runs > most_runs) {
    (sweep.is_null() ? repeats : sweep)
        .refuse(
            cat("the sweep has ", significant(runs, 15), " runs, and the limit is ", most_runs));
  }
  runs_ = static_cast<std::size_t>(runs);

  const auto seeds = std::ranges::find(axes_, "seed", &Axis::key);
  sweeps_seed_ = seeds != axes_.end();
  if (sweeps_seed_) {
    if (!repeats.is_null()) repeats.refuse("give `repeats` or sweep over `seed`, not both");
    std::rotate(seeds, seeds + 1, axes_.end());
    return;
  }
  std::vector<Setting> values;
  for (std::size_t repeat = 0;
       repeat < (repeats.is_null() ? 1 : positive_count("repeats", repeats)); ++repeat)
    values.push_back(
        Setting::plain(cat(keys["seed"].as_integer() + repeat)).placed(repeats.position()));
  axes_.push_back(axis_of("seed", std::move(values)));
}

void SweepPlan::add_axes(const Setting& block, const std::string& prefix, const Names& overrides) {
  for (const std::string& own : block.keys()) {
    const std::string key = prefix + own;
    const Setting& values = block[own];
    if (values.is_null()) continue;
    if (values.is_map()) {
      add_axes(values, key + '.', overrides);
      continue;
    }
    if (!values.is_list() || values.items().empty())
      values.refuse(cat("the sweep needs a list of values for ", quote(key)));
    for (const char* const fixed : {"sweep", "repeats", "rank_by", "executor"}) {
      if (is_within(key, fixed))
        values.refuse(cat(fixed, " holds for the whole sweep, and cannot be swept"));
    }
    if (std::ranges::contains(axes_, key, &Axis::key))
      values.refuse(cat(quote(key), " is swept twice"));
    if (std::ranges::contains(overrides, key, key_of) && !values.position().is_override()) {
      log_notice(cat(key, " is overridden, so it is not swept"));
      continue;
    }
    axes_.push_back(axis_of(key, values.items()));
    std::ranges::copy_if(
        overrides, std::back_inserter(inner_overrides_),
        [&](const std::string& one) { return key_of(one).starts_with(key + '.'); });
  }
}

std::vector<std::size_t> SweepPlan::choices(std::size_t run) const {
  std::vector<std::size_t> chosen(axes_.size());
  for (std::size_t axis = axes_.size(); axis-- > 0; run /= axes_[axis].values.size())
    chosen[axis] = run % axes_[axis].values.size();
  return chosen;
}

Names SweepPlan::labels(std::size_t run) const {
  Names all;
  for (const std::size_t choice : choices(run)) all.push_back(axes_[all.size()].labels[choice]);
  return all;
}

Names SweepPlan::keys() const {
  Names all;
  for (const Axis& axis : axes_) all.push_back(axis.key);
  return all;
}

std::string SweepPlan::describe(std::size_t run) const {
  const Names values = labels(run);
  std::string text;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (axis + 1 < axes_.size() || repeats() > 1 || text.empty())
      text += cat(text.empty() ? "" : " ", axes_[axis].key, '=', values[axis]);
  }
  return text;
}

Setting SweepPlan::config(std::size_t run) const {
  const std::vector<std::size_t> chosen = choices(run);
  // A block is set before the keys inside it.
  std::vector<std::size_t> order(axes_.size());
  std::ranges::iota(order, 0);
  const auto depth = [&](std::size_t axis) {
    return 2 * std::ranges::count(axes_[axis].key, '.') -
           (axes_[axis].key.ends_with(".type") ? 1 : 0);
  };
  std::ranges::stable_sort(order, {}, depth);

  Setting config = base_;
  for (const std::size_t axis : order) {
    const std::string& key = axes_[axis].key;
    // Keys that were given with no type are meant for whichever is swept.
    const std::string block = key.ends_with(".type") ? key.substr(0, key.rfind('.')) : key;
    const Setting before = is_component(block) ? find(config, block) : Setting();
    assign(config, key, axes_[axis].values[chosen[axis]]);
    for (const std::string& shared : before.contains("type") ? Names() : before.keys()) {
      if (!find(config, block).contains(shared))
        assign(config, cat(block, '.', shared), before[shared]);
    }
    for (const std::string& assignment : inner_overrides_) {
      if (key_of(assignment).starts_with(key + '.')) apply_override(config, assignment);
    }
  }
  for (const std::string& key : common_.keys()) assign(config, key, common_[key]);
  load_tables(config);
  return config;
}

Setting SweepPlan::base() const { return with_absolute_paths(base_, ""); }

Setting SweepPlan::whole() const {
  Setting sweep = Setting::map();
  for (const Axis& axis : axes_) {
    if (axis.key == "seed" && !sweeps_seed_) continue;
    Setting values = Setting::list();
    for (const Setting& value : axis.values) values.push_back(with_absolute_paths(value, axis.key));
    sweep.append(axis.key, std::move(values));
  }
  // An override inside a swept block does what a list of one value does.
  for (const std::string& assignment : inner_overrides_) {
    const std::string key = key_of(assignment);
    Setting values = Setting::list();
    values.push_back(with_absolute_paths(find(base_, key), key));
    sweep.set(key, std::move(values));
  }
  Setting config = base();
  config.set("sweep", std::move(sweep));
  for (const char* const key : {"repeats", "rank_by"}) {
    if (!given_[key].is_null()) config.set(key, given_[key]);
  }
  return config;
}

}  // namespace baum
