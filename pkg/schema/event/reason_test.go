package event_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

func TestEveryReasonOfTheBrokerIsExplained(t *testing.T) {
	for kind, classes := range map[event.Kinds]map[string]string{
		event.Disconnected: {
			"clean":    "normal disconnect_with_will_message",
			"network":  "tcp_closed ssl_closed keepalive_timeout timeout closed einval etimedout ehostunreach send_timeout busy sock_closed tls_alert",
			"replaced": "takenover takeovered discarded session_taken_over",
			"admin":    "kicked not_authorized use_another_server",
			"protocol": `protocol_error topic_name_invalid topic_filter_invalid topic_alias_invalid frame_too_large receive_maximum_exceeded
				qos_not_supported retain_not_supported subscription_identifiers_not_supported bad_subqos bad_frame_header bad_packet_id
				invalid_packet_id frame_error malformed_packet malformed_properties malformed_variable_byte_integer utf8_string_invalid`,
			"other": "implementation_specific_error internal_error unspecified_error administrative_action",
		},
		event.DeliveryDropped: {"loss": "queue_full expired qos0_msg", "intended": "no_local subscription_filter"},
		event.MessageDropped:  {"loss": "receive_maximum_exceeded", "intended": "packet_identifier_inuse", "unrouted": "no_subscribers"},
		event.Connack: {
			"accepted":    "success connection_accepted accepted",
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

// The codes are those of the standard's table 3.14.2.1, under the broker's names.
func TestEveryCodeOfAnMQTT5DisconnectIsExplained(t *testing.T) {
	for code := range strings.FieldsSeq(`normal disconnect_with_will_message unspecified_error malformed_packet protocol_error
		implementation_specific_error not_authorized server_busy server_shutting_down keepalive_timeout session_taken_over topic_filter_invalid
		topic_name_invalid receive_maximum_exceeded topic_alias_invalid packet_too_large message_rate_too_high quota_exceeded administrative_action
		payload_format_invalid retain_not_supported qos_not_supported use_another_server server_moved shared_subscriptions_not_supported
		connection_rate_exceeded maximum_connect_time subscription_identifiers_not_supported wildcard_subscriptions_not_supported`) {
		_, known := event.Explain(event.Disconnected, code)
		require.True(t, known, code)
	}
}
