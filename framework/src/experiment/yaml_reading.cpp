// The settings tree is built straight from the parser's events. yaml-cpp's own nodes would accept
// repeated keys, share aliases without limit, and take many times the memory.

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>
#include <unordered_set>
#include <utility>

#include "baum/data/text_file.hpp"
#include "baum/experiment/yaml.hpp"

namespace baum {
namespace {

struct Extent {
  std::size_t values = 0;
  std::size_t depth = 0;
};

Extent extent_of(const Setting& setting) {
  constexpr std::size_t bytes_per_value = 64;
  Extent extent{1 + (setting.is_scalar() ? setting.as_text().size() / bytes_per_value : 0)};
  for (const std::string& key : setting.keys()) extent.values += key.size() / bytes_per_value;
  for (const Setting& item : setting.items()) {
    const Extent inner = extent_of(item);
    extent = {extent.values + inner.values, std::max(extent.depth, inner.depth + 1)};
  }
  return extent;
}

class Builder final : public YAML::EventHandler {
 public:
  explicit Builder(Position origin) : origin_(std::move(origin)) {}

  Setting take() { return std::exchange(root_, {}); }

  Position place(const YAML::Mark& mark) const {
    if (mark.is_null()) return origin_;
    return origin_.at(static_cast<std::size_t>(mark.line) + 1,
                      static_cast<std::size_t>(mark.column) + 1);
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(Setting().placed(place(mark)), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const bool is_text = tag == "!" || tag.ends_with(":str");
    add((is_text ? Setting::text(value) : Setting::plain(value)).placed(place(mark)), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      throw InputError(place(mark), "an alias refers to its own container");
    const Extent extent = extent_of(found->second);
    require_depth(extent.depth, place(mark));
    aliased_ += extent.values;
    if (aliased_ > most_aliased_values) {
      throw InputError(place(mark), cat("aliases expand to more than the limit of ",
                                        most_aliased_values, " values"));
    }
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Setting::list().placed(place(mark)), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Setting::map().placed(place(mark)), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Container {
    Setting value;
    YAML::anchor_t anchor;
    std::optional<Setting> key;
    std::unordered_set<std::string> keys;
    Setting merged;
  };

  void require_depth(std::size_t more, const Position& position) const {
    if (open_.size() + more > deepest_nesting) {
      throw InputError(position, cat("nesting is deeper than the limit of ", deepest_nesting));
    }
  }

  void open(Setting value, YAML::anchor_t anchor) {
    require_depth(1, value.position());
    open_.push_back({std::move(value), anchor});
  }

  void close() {
    Container done = std::move(open_.back());
    open_.pop_back();
    for (const Setting& source : done.merged.as_items()) {
      if (!source.is_map()) source.refuse("<< merges a map or a list of maps");
      for (std::size_t entry = 0; entry < source.keys().size(); ++entry) {
        const std::string& key = source.keys()[entry];
        if (done.keys.insert(key).second) done.value.append(key, source.items()[entry]);
      }
    }
    add(std::move(done.value), done.anchor);
  }

  void add(Setting value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (Container& parent = open_.back(); parent.value.is_list()) {
      parent.value.push_back(std::move(value));
    } else if (parent.key) {
      add_entry(parent, *parent.key, std::move(value));
      parent.key.reset();
    } else {
      parent.key = std::move(value);
    }
  }

  static void add_entry(Container& map, const Setting& key, Setting value) {
    if (key.is_null()) key.refuse("a key that YAML reads as null needs quotes around it");
    if (!map.keys.insert(key.as_text()).second) {
      key.refuse(cat("the key ", quote(key.as_text()), " is repeated"));
    }
    if (key.as_text() == "<<" && !key.is_text()) {
      map.merged = std::move(value);
    } else if (value.is_scalar()) {
      map.value.append(key.as_text(), std::move(value));
    } else {  // a block starts on a later line than the key that people know it by
      map.value.append(key.as_text(), std::move(value).placed(key.position()));
    }
  }

  Position origin_;
  std::vector<Container> open_;
  std::map<YAML::anchor_t, Setting> anchors_;
  std::size_t aliased_ = 0;
  Setting root_;
};

}  // namespace

Setting parse_yaml(const std::string& text, const Position& origin) {
  std::istringstream stream(text);
  Builder builder(origin);
  try {
    YAML::Parser parser(stream);
    parser.HandleNextDocument(builder);
    Setting root = builder.take();
    // A closing "---" makes an empty second document. Some stray text makes endless ones.
    for (int further = 0; parser.HandleNextDocument(builder); ++further) {
      const Setting next = builder.take();
      if (!next.is_null() || further > 0) next.refuse("there is more here than one YAML document");
    }
    return root.is_null() ? Setting().placed(origin) : std::move(root);
  } catch (const YAML::Exception& error) {
    throw InputError(builder.place(error.mark),
                     cat("this is not valid YAML: ", printable(error.msg)));
  }
}

Setting read_yaml(const std::filesystem::path& file) {
  // Accents stay as written, because paths must match the file system's bytes.
  TextFile lines(file, "utf-8", TextFile::Accents::as_written);
  std::string text;
  std::size_t values = 0;
  for (std::string_view line; lines.next(line);) {
    values += 1 + std::ranges::count(line, ',');
    const std::size_t bytes = 4 * (text.size() + line.size()) + 2 * values * sizeof(Setting);
    blaming(lines.position(), [&] { require_memory(static_cast<double>(bytes), "the YAML"); });
    text.append(line) += '\n';
  }
  return parse_yaml(text, lines.position().at(0));
}

}  // namespace baum
