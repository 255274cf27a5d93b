#pragma once

#include <memory>
#include <string>
#include <utility>

#include "baum/base/setting.hpp"

namespace baum {

/// Anything that a plugin provides.
class Component {
 public:
  virtual ~Component();

  /// The block that this component was made from, with its `type` and every default.
  const Setting& settings() const { return *settings_; }
  const std::string& type() const { return settings()["type"].as_text(); }
  /// Replaces, in a copy of that block, each key that names a further file by what that file said.
  /// A run's config.yaml then repeats the run from anywhere.
  virtual void pin(Setting& /*block*/) const {}
  Setting pinned() const;

 private:
  friend class Registry;
  // Shared, because it may hold large tables and models are copied often.
  std::shared_ptr<const Setting> settings_ = std::make_shared<const Setting>(Setting::map());
};

/// Derive `Family` from `Copyable<Family, Emission>` and its copy constructor serves as `clone`.
template <typename Derived, typename Interface>
class Copyable : public Interface {
 public:
  using Interface::Interface;
  decltype(std::declval<const Interface&>().clone()) clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
};

/// An optional ability of `provider`. If it has none, refuses the combination and names both sides.
template <typename Ability>
const Ability& require(const Component& provider, const Component& user, const std::string& what) {
  const auto* ability = dynamic_cast<const Ability*>(&provider);
  if (ability == nullptr) {
    user.settings().refuse(
        cat(user.type(), " needs ", what, ", which ", provider.type(), " does not offer"));
  }
  return *ability;
}

std::string version();

}  // namespace baum
