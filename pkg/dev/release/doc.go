// Package release makes the archive that Grafana installs.
//
// Two of grafana/plugin-validator's errors stand between this zip and Grafana's catalog. The front end is not built with
// @grafana/create-plugin, which would move plugin.json and copy its own build files in. And the tools in pkg/dev use the
// file system and print, though none is in the plugin. The id must also begin with the submitter's organisation.
package release
