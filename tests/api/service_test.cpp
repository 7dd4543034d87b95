// A program that links hashgrove::service, and nothing else of ours.
#include "hashgrove/service.hpp"

#include "tests/product/served_program.hpp"

namespace hashgrove::testing {
namespace {

using ServiceLibrary = ServedProgram;

TEST_F(ServiceLibrary, SubmitsABatchAndGivesTheServersReasonsAsCodes) {
  serve({"serve", "--data", "data", "--insecure", "--backend", "cpu"});
  const api::ServerAccess access{.address = address, .insecure = true};
  api::make_identity(scratch / "identity");
  api::BatchOptions batch{.params = small_set, .count = 3, .recipients = {scratch / "identity.pub"}};
  EXPECT_EQ(api::submit(scratch / "keys", batch, {.server = access, .keep_job = true}).keys.made, 3U);
  EXPECT_EQ(api::check({.key = scratch / "keys", .identity = scratch / "identity"}).rebuilt, 3U);

  const std::string job = api::list_jobs(access).at(0).job_id;
  EXPECT_EQ(api::get_job(access, job).state, "succeeded");
  api::delete_job(access, job);
  EXPECT_THAT(
      [&] { std::ignore = api::get_job(access, job); },
      ::testing::Throws<api::InputError>(::testing::Field(&api::Error::code, api::Code::job_deleted)));
  batch.pack = true;
  EXPECT_EQ(api::plan_submission(scratch / "packed", batch, {access}).parts_to_make, 1U);
  EXPECT_TRUE(
      api::submit(scratch / "packed", batch, {.server = access, .keep_job = true}).keys.batch.is_packed);
  EXPECT_EQ(api::fetch_job(scratch / "fetched", api::list_jobs(access).at(0).job_id, {access}).keys.made, 3U);
  batch.shard = api::Shard{0, 2};
  EXPECT_THAT([&] { std::ignore = api::submit(scratch / "shard", batch, {access}); },
              throws<api::InputError>("no shard"));
}

}  // namespace
}  // namespace hashgrove::testing
