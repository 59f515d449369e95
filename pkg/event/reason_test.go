package event_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/event"
)

func TestEveryReasonOfTheBrokerIsExplained(t *testing.T) {
	for kind, classes := range map[event.Kinds]map[string]string{
		event.Disconnected: {
			"clean":    "normal disconnect_with_will_message",
			"network":  "tcp_closed ssl_closed keepalive_timeout timeout closed einval etimedout ehostunreach",
			"replaced": "takenover discarded",
			"admin":    "kicked not_authorized use_another_server",
			"protocol": `protocol_error topic_name_invalid topic_filter_invalid topic_alias_invalid frame_too_large receive_maximum_exceeded
				qos_not_supported retain_not_supported subscription_identifiers_not_supported bad_subqos bad_frame_header bad_packet_id
				invalid_packet_id malformed_properties malformed_variable_byte_integer utf8_string_invalid`,
			"other": "implementation_specific_error internal_error unspecified_error administrative_action",
		},
		event.DeliveryDropped: {"loss": "queue_full expired qos0_msg", "intended": "no_local subscription_filter"},
		event.MessageDropped:  {"loss": "receive_maximum_exceeded", "intended": "packet_identifier_inuse", "unrouted": "no_subscribers"},
		event.Connack: {
			"accepted":    "success connection_accepted",
			"credentials": "bad_username_or_password not_authorized bad_authentication_method",
			"admin":       "banned use_another_server",
			"protocol":    "client_identifier_not_valid unsupported_protocol_version topic_name_invalid qos_not_supported retain_not_supported protocol_error",
			"capacity":    "quota_exceeded server_busy server_unavailable",
			"other":       "unspecified_error",
		},
		event.Authenticated: {"other": "no_authn_hooks"},
	} {
		for class, codes := range classes {
			for code := range strings.FieldsSeq(codes) {
				reason, known := event.Explain(kind, code)
				require.True(t, known, code)
				require.Equal(t, class, reason.Class, code)
				require.NotEmpty(t, reason.Meaning, code)
				require.NotEmpty(t, reason.Fix, code)
			}
		}
	}
	_, known := event.Explain(event.Disconnected, "queue_full")
	require.False(t, known)
}
