#pragma once

#include "baum/model/emission.hpp"

namespace baum {

/// An emission that is made of others. Their parameters and statistics come first, in order.
class Composite : public Emission {
 public:
  using Emission::Emission;
  Composite(const Composite& other);
  Composite& operator=(const Composite&) = delete;
  ~Composite() override;

  std::vector<Parameter*> parameters() override;
  void refresh() override;
  void keep(Snapshot& snapshot) override;
  std::size_t preferred_block() const override;
  std::size_t statistics_size() const override;
  std::size_t free_parameters() const override;
  double log_prior() const override;
  bool treats_states_alike() const override;
  /// The most of any part.
  std::size_t modes() const override;
  void sort_parts() override;

 protected:
  /// The part's share, off the front of `statistics`.
  static std::span<double> take(std::span<double>& statistics, const Emission& part);
  /// NaN if the part does not know them.
  static double mean_of(const Emission& part, State state, std::size_t column);
  static double variance_of(const Emission& part, State state, std::size_t column);

  std::vector<std::unique_ptr<Emission>> parts_;
};

}  // namespace baum
