package rawsql

import (
	"regexp"
	"slices"
	"strings"
)

// A SELECT can do harm through a function: GreptimeDB offers its ADMIN commands as functions, and PostgreSQL has ones
// that read files, change the session or run other SQL. Each release adds more, so the harmless ones are listed.
var (
	keywords = strings.Fields(`all and any array as between both by case cube distinct else escape except exclude exists filter
		from group grouping having ilike in intersect interval join lateral leading like limit materialized not offset on or over
		rollup row select sets some then to trailing union using values when where zone`)

	types = strings.Fields(`bit char character decimal float numeric time timestamp timestamptz varchar varying`)

	functions = strings.Fields(`
		avg corr count covar_pop covar_samp every max mean median min mode percentile_cont percentile_disc stddev stddev_pop
		stddev_samp sum var var_pop var_samp variance

		cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number

		arrow_cast arrow_typeof cast coalesce greatest ifnull isnull least nullif nvl nvl2 try_cast

		abs acos asin atan atan2 cbrt ceil ceiling clamp cos degrees div exp floor isnan ln log log10 log2 mod pi pow power
		radians random rate round sign signum sin sqrt tan trunc width_bucket

		ascii btrim char_length character_length chr concat concat_ws contains decode encode ends_with format initcap instr left
		length levenshtein lower lpad ltrim matches matches_term md5 octet_length overlay position repeat replace reverse right
		rpad rtrim sha224 sha256 sha384 sha512 split_part starts_with strpos substr substr_index substring substring_index
		translate trim upper

		age current_date current_time current_timestamp date datepart datetrunc extract from_unixtime now timezone

		cardinality flatten generate_series named_struct parse_json range row_to_json struct unnest

		current_database current_schema database family geohash hll host inet masklen network version`)

	families = strings.Fields(`approx_ array_ bit_ bool_ date_ h3_ hll_ ipv4_ ipv6_ json_ jsonb_ list_ make_ map_ regexp_ regr_
		s2_ string_ to_ uddsketch_ vec_`)
)

// callableAsField matches PostgreSQL's functions that have an effect and take one argument, since it reads x.f as f(x).
var callableAsField = regexp.MustCompile(`^(?:(?:brin|gin|binary_upgrade|txid|dblink)_\w+|lo_(?:close|creat|create|get|import|tell|tell64|unlink)|` +
	`dblink|nextval|currval|setseed|ts_stat|current_setting|amvalidate|\w+_validator)$`)

func mayPrecedeParenthesis(t token) bool {
	name := t.name()
	return t.kind == word && slices.Contains(keywords, name) || slices.Contains(types, name) || slices.Contains(functions, name) ||
		slices.ContainsFunc(families, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
