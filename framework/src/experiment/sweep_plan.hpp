#pragma once

#include "baum/base/setting.hpp"

namespace baum {

inline constexpr std::size_t most_runs = 100'000;

/// The runs that a config's `sweep` and `repeats` stand for.
///
/// A variant has one value of each swept key but the seed. Its runs differ in their seeds alone,
/// and are numbered one after another.
class SweepPlan {
 public:
  struct Axis {
    std::string key;
    std::vector<Setting> values;
    Names labels;        ///< The values on one line each.
    Names short_labels;  ///< For figures: a block goes by its type, if that tells it from the rest.
  };

  /// `config` has had `overrides` applied. One that sets a swept key takes it out of the sweep.
  SweepPlan(const Setting& config, const Names& overrides);

  /// Without the seed.
  std::span<const Axis> axes() const { return std::span(axes_).first(axes_.size() - 1); }
  std::size_t runs() const { return runs_; }
  std::size_t repeats() const { return axes_.back().values.size(); }
  std::size_t variants() const { return runs_ / repeats(); }

  /// Which value of each axis a run has, and last which seed.
  std::vector<std::size_t> choices(std::size_t run) const;
  /// Those values' labels, and the keys that they belong to.
  Names labels(std::size_t run) const;
  Names keys() const;
  /// "model.states=3 seed=1".
  std::string describe(std::size_t run) const;
  Setting config(std::size_t run) const;

  /// Sets a key in every run.
  void set(const std::string& key, Setting value) { common_.set(key, std::move(value)); }

  /// The config without the keys of the sweep, and the whole. Their paths are absolute.
  Setting base() const;
  Setting whole() const;

 private:
  void add_axes(const Setting& block, const std::string& prefix, const Names& overrides);

  Setting given_;
  Setting base_;
  Setting common_ = Setting::map();
  std::vector<Axis> axes_;
  Names inner_overrides_;  ///< Those inside a swept block.
  bool sweeps_seed_ = false;
  std::size_t runs_ = 1;
};

}  // namespace baum
