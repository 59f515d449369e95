// Command preview serves the built plugin to a browser, on loopback, with the recording and a simulated week. It
// stands in for the few HTTP routes of Grafana that a data source's front end calls. The page is in tests/preview.
//
// Controls, variables, ad hoc filters, links and field overrides are Grafana's own packages. So are tables, stats and time
// series, though most panel options are ignored. The state timeline, logs, traces, annotation marks, Explore and the panel
// editor are simple stand-ins. There is no alerting, provisioning, import or permission.
//
// The table odd_names is the recording with four clients renamed to look like HTML, a variable, a list and a part of a URL.
//
// The browser tests fail on any error in the console. They use the browser that CHROMIUM_BIN names, or else the system's or
// Playwright's. PREVIEW_URL names a preview that is already running, and GRAFANA_VERSION other Grafana packages, which are
// installed into .cache.
package main
