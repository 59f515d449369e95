// Package plugin holds Grafana's handlers: queries, Save & test, and the resource routes.
//
// # Routes for the settings page
//
//   - POST connection/parse takes {"text": "..."}, and gives the parts of that connection string. It connects to nothing.
//   - POST settings/check takes a part of jsonData, and gives its problems by key. It connects to nothing.
//   - GET setup takes broker, topics, retentionDays, keepPayloads and payloadBytes, and gives steps or problems. database
//     and table take the place of the saved settings.
//   - GET mapping/tables, GET mapping/proposal?table= and POST mapping/review, which takes {"table", "mapping"}, are for
//     admins only.
//
// # Frames
//
// Each frame's meta.custom has table and notices, and unrecorded where there is no answer for that reason. The first frame
// has the texts in meta.notices, and the SQL in meta.executedQueryString. Beside an error, meta.custom has problems: the
// error's text under the key of the query that it
// is about, such as filters[0].
//
// After a timeout, meta.custom.progress is there if another try would get further. Its readMs is how much time is cached,
// totalMs how much must be read in the passes begun so far, and step names those passes. For the step state, both numbers
// count rows of the fleet's history.
//
// # Memory
//
// A data source works on at most twice maxConnections questions at once, and on as many alerts. The wait counts towards the
// timeout. A request's queries each get an equal part of its 32 MB, in which a cell counts as 16 bytes and its text. An
// answer that is too large is asked again with a lower limit, or is an error for an alert. Go's soft memory limit is 200 MB
// plus the caches, and rises while more is needed, so that the collector does not run all the time.
//
// # The proxy
//
// With enableSecureSocksProxy, the host's name is resolved at the proxy's far end, and TLS runs all the way to the database.
// The proxy's login is secureSocksProxyUsername, or else the data source's uid, and secureSocksProxyPassword. If Grafana has
// no such proxy, the connection is direct, and Save & test warns of it.
package plugin
