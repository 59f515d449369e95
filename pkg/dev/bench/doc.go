// Package bench times the built plugin beside hand-written SQL, on a database that holds a seeded fleet, and
// fails if their answers differ.
//
// # Fleets
//
//   - article has 20,000 devices and 300 consumers, with 305 messages a second in and 161 out, and incidents every hour.
//   - commands is the same for 6 hours, with publish rows. One publish in a hundred is a command.
//   - large has a million devices with attributes, the same messages, and a storm of 2 million reconnects in its last 10
//     minutes. small is a tenth of it.
//   - traffic is large with no storm, and with publish rows for 6 hours and for an hour of the week before.
//   - days3 and days30 are small with no storm, and with so many days in a companion table.
//
// Every client connects at the start of the history, and nine in ten stay connected to its end.
//
// # Variables
//
//   - BENCH_ONLY, BENCH_FLEETS and BENCH_DASHBOARDS are regexes over the names in measurements.go, fleets.go and
//     dashboards/.
//   - BENCH_RUNS (3) is the runs of each measurement, and BENCH_ATTEMPTS (16) the most tries to load a dashboard.
//   - BENCH_HOURS (24) is the longest range, and BENCH_DEVICES (1000000) the size of large.
//   - BENCH_FOLDER keeps DataFusion's fleets between runs. Delete a fleet's folder if its loading was interrupted.
//   - BENCH_ENGINE may be postgresql, whose speed says nothing about GreptimeDB's. GREPTIME_BIN names a GreptimeDB instead,
//     and BENCH_PORT with BENCH_PASSWORD a running database on loopback, with the user audit.
//   - BENCH_TABLE may be article, for a table with no key. BENCH_BINARY names a plugin that was built elsewhere.
//
// # Method
//
// Package columnstore serves DataFusion with GreptimeDB's catalog, and runs four statements at once. Each Parquet file holds
// an hour, sorted by event and time as GreptimeDB would, with its row group size and a Bloom filter for each skipping index.
// There is no memtable or page cache.
//
// The plugin's times include gRPC and making frames. Hand-written SQL has one statement a panel, on as many connections, and
// is timed until its rows arrive. Its ack ratio is one pass with no join, which is exact only because these fleets never
// resend after the ack window. A dashboard's floor is one hand-written statement for each kind of work that it needs, which
// only reads the rows. One read hands every row to a client that only counts them.
//
// lateSeconds is raised by the data's age, so that a refresh reads as much as on a live fleet. The dashboards are timed
// after the fleet's memory has been built. Each measurement ends by waiting until the database is idle. An optimisation is
// kept only if it makes its own case 1.3 times as fast.
//
// To ask questions at their limits, which fails past 1 GB of heap or 60 seconds:
//
//	go test ./pkg/dev/bench -run '^$' -bench Limits -benchtime 1x
package bench
