#include "harness/store/row_keys.hpp"

#include "operators/core/enum_names.hpp"

namespace opdiff {

std::int64_t row_id_of(Database& database, const RowKey& key) {
  const auto known = database.query_integer(
      "SELECT id FROM row_keys "
      "WHERE case_text = ? AND pass = ? AND threads = ? AND cache_mode = ? AND timing = ?",
      {key.case_text, name_of(key.pass), key.threads, key.cache_mode, key.timing});
  if (known) return *known;
  return database.insert("INSERT INTO row_keys", {{"case_text", key.case_text},
                                                  {"op", operator_of(key)},
                                                  {"pass", name_of(key.pass)},
                                                  {"threads", key.threads},
                                                  {"cache_mode", key.cache_mode},
                                                  {"timing", key.timing}});
}

RowKey row_key_from(const SqlRow& row) {
  return {row.text("case_text"), parse_name<Pass>(row.text("pass"), "pass"),
          static_cast<int>(row.integer("threads")), row.text("cache_mode"), row.text("timing")};
}

}  // namespace opdiff
