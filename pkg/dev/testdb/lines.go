package testdb

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// WriteLines sends GreptimeDB rows in the line protocol, which has tags and fields as a broker's write syntax does.
func (d Database) WriteLines(ctx context.Context, lines string) error {
	address := fmt.Sprintf("http://%s:%d/v1/influxdb/write?precision=ms&db=%s", Host, d.Server.httpPort, d.Name)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(lines))
	if err != nil {
		return err
	}
	request.SetBasicAuth(user, d.Server.password)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reason, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusNoContent {
		return fmt.Errorf("the rows were refused: %s", reason)
	}
	return err
}
