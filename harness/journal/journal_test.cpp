#include "harness/testing/fakes.h"

namespace archmatrix {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(JournalParser, AnExecBeginsAnotherProcess) {
  const Journal journal = journal_of({"start|7|host|/bin/sh|5|20", "start|7|target|/w/pool|6|0",
                                      "failed|7|0x4010|mmap|EINVAL||0x1000|0x10000|mmap's offset",
                                      "crash|7|SIGSEGV|1|0x30|9", "stack|7|9"});
  ASSERT_EQ(journal.processes.size(), 2);
  EXPECT_FALSE(journal.processes[0].has_failed());
  EXPECT_FALSE(journal.starts[0].is_targets);
  EXPECT_EQ(journal.starts[0].time.count(), 5'000'000'020);
  const Process& pool = journal.processes[1];
  EXPECT_EQ(journal.last_crashed(), &pool);
  EXPECT_EQ(pool.program, "/w/pool");
  EXPECT_THAT(pool.crash, testing::Optional(testing::FieldsAre("SIGSEGV", 1, 0x30, 9)));
  EXPECT_THAT(pool.failed_calls, ElementsAre(testing::FieldsAre(2, 0x4010, "mmap", "EINVAL", "",
                                                                0x1000, 0x10000, "mmap's offset")));
  EXPECT_THAT(pool.threads, IsEmpty());
}

TEST(JournalParser, PassesOverWhatIsNoRecord) {
  const Journal journal =
      journal_of({"", "hello", "start|7", "start|7|target", "created|7|shm", "future|7|1|2"});
  EXPECT_THAT(journal.processes, IsEmpty());
  EXPECT_THAT(journal.created, IsEmpty());
}

TEST(JournalParser, TheFirstRankToFailIsTheOneThatEndedFirst) {
  const Journal journal = journal_of({"start|1|target|/w/a", "rank|1|0", "start|2|target|/w/a",
                                      "rank|2|1", "start|3|host|/usr/bin/env", "rank|3|2",
                                      "exit|3|1", "crash|2|SIGBUS|1|0x1|2", "exit|1|15"});
  EXPECT_EQ(journal.ranks.size(), 2);
  EXPECT_EQ(journal.failed_rank(), &journal.processes[1]);
}

TEST(JournalParser, OneRankAloneIsSomebodyElsesJob) {
  EXPECT_EQ(journal_of({"start|1|target|/w/a", "rank|1|3", "exit|1|1"}).failed_rank(), nullptr);
}

TEST(JournalParser, TheRanksFixtureNamesTheCause) {
  const Strings launch{"rank|1|0|forked", "rank|2|1|forked", "exit|1|1", "exit|2|1"};
  EXPECT_EQ(journal_of(launch).failed_rank(), nullptr);
  const Journal journal =
      journal_of({join(launch, "\n"), "verdict|9|1|failed first", "verdict|9|0|was stopped"});
  ASSERT_NE(journal.failed_rank(), nullptr);
  EXPECT_EQ(journal.failed_rank()->id, 2);
  EXPECT_EQ(journal.processes[0].rank_end, "was stopped");
}

TEST(JournalParser, ReadsEvidenceOfOrdering) {
  const OrderingEvidence evidence =
      journal_of({"ordering|1|opportunities|4", "ordering|2|opportunities|16",
                  "ordering|1|stale|2|1|0|/w/a|0x10|/w/a|0x20|3|42|/w/b|0x30|/w/b|0x40",
                  "ordering|1|report|Write of ", "ordering|2|report|other ",
                  "ordering|1|report|  #0", "ordering|1|report| main "})
          .ordering;
  EXPECT_EQ(evidence.opportunities, 20);
  ASSERT_EQ(evidence.stale_loads.size(), 1);
  EXPECT_EQ(evidence.stale_loads[0].missed_store.value, "42");
  EXPECT_EQ(evidence.stale_loads[0].missed_store.site.places[1].address, 0x40);
  EXPECT_THAT(evidence.race_report, ElementsAre("Write of ", "  #0 main "));
}

}  // namespace
}  // namespace archmatrix
