#include <nlohmann/json.hpp>

#include "baum/experiment/config.hpp"
#include "baum/experiment/reference.hpp"

namespace baum {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const Setting& fallback) {
  if (fallback.is_text()) return fallback.as_text();
  if (fallback.is_scalar()) return Json::parse(fallback.as_text(), nullptr, false);
  Json list = Json::array();
  for (const Setting& item : fallback.items()) list.push_back(to_json(item));
  return list;
}

/// Any key may be null, and YAML takes some names for numbers or flags.
Json types_of(Type type) {
  switch (type) {
    case Type::flag:
      return {"boolean", "null"};
    case Type::integer:
      return {"integer", "null"};
    case Type::number:
      return {"number", "null"};
    case Type::text:
      return {"string", "number", "boolean", "null"};
    case Type::names:
      return {"array", "string", "number", "boolean", "null"};
    case Type::paths:
      return {"string", "array", "null"};
    default:
      return {"array", "object", "string", "number", "boolean", "null"};
  }
}

Json properties_of(const Schema& schema) {
  Json properties = Json::object();
  for (const Option& option : schema) {
    Json& entry =
        properties[option.name] = {{"description", option.help}, {"type", types_of(option.type)}};
    if (!option.fallback.is_null()) entry["default"] = to_json(option.fallback);
    if (option.minimum) entry["minimum"] = *option.minimum;
    if (option.maximum) entry["maximum"] = *option.maximum;
    if (!option.choices.empty()) (entry["enum"] = option.choices).push_back(nullptr);
  }
  return properties;
}

Json closed(Json properties) {
  return {
      {"type", "object"}, {"properties", std::move(properties)}, {"additionalProperties", false}};
}

/// A bare name, or a map of one component's keys. Only the default type may be left out.
Json component_choices(const Registry& registry, const std::string& kind,
                       const std::string& by_default) {
  Json choices = Json::array({{{"type", "null"}}});
  for (const Offer* offer : registry.offers(kind)) {
    const Declaration& declaration = offer->declaration;
    const Json name = {{"const", declaration.name}, {"description", declaration.summary}};
    Json block = closed(properties_of(declaration.options));
    block["properties"]["type"] = name;
    if (declaration.name != by_default) block["required"] = {"type"};
    choices.push_back(name);
    choices.push_back(std::move(block));
  }
  return choices;
}

}  // namespace

std::string json_schema(const Registry& registry) {
  Json data = properties_of(data_schema());
  for (const Offer* reader : registry.offers("reader")) {
    data.update(properties_of(reader->declaration.options));
    data["type"]["enum"].push_back(reader->declaration.name);
  }
  data["type"]["enum"].push_back(nullptr);

  Json model = properties_of(model_schema());
  for (const char* const kind : {"transition", "emission"}) {
    model[kind]["anyOf"] = component_choices(registry, kind, default_type(cat("model.", kind)));
  }
  Json top = properties_of(config_schema());
  top["data"].update(closed(std::move(data)));
  top["model"].update(closed(std::move(model)));
  for (const auto& [key, own] :
       {std::pair("validation", &validation_schema()), {"diagnostics", &diagnostics_schema()}}) {
    top[key].update(closed(properties_of(*own)));
    top[key]["type"] = {"object", "null"};
  }
  for (const char* const kind : {"inference", "decoder", "trainer", "executor"}) {
    top[kind]["anyOf"] = component_choices(registry, kind, default_type(kind));
  }
  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                 {"title", "A baum config"}};
  schema.update(closed(std::move(top)));
  return schema.dump(1) + '\n';
}

}  // namespace baum
