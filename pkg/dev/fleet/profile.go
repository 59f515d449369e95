package fleet

import (
	"fmt"
	"math/rand/v2"
)

// Profile is what a client says of itself in each of its connections, as the table's cells. The article's have none.
type Profile struct {
	// Attributes is a JSON object whose first member is fw.
	Attributes                          string
	CleanStart, ExpirySeconds, Protocol string
}

func (p Profile) resumes() bool { return p.CleanStart == "false" }

// draws gives a client's own random numbers, which are the same at any time. Each purpose has others.
func (f Fleet) draws(client, purpose int) (source rand.PCG) {
	source.Seed(f.Seed<<8|uint64(purpose), uint64(client)*0x9E3779B97F4A7C15)
	return source
}

// attributes holds each mix of 50 tenants, 8 models and 6 firmwares. Newer firmware is listed more often.
var attributes = func() (all []string) {
	for _, firmware := range []string{"1.8.2", "1.9.0", "2.0.1", "2.1.0", "2.1.0", "2.2.0", "2.2.0", "2.3.1", "2.3.1", "2.3.1"} {
		for mix := range 8 * 50 {
			all = append(all, fmt.Sprintf(`{"fw":%q,"model":"tx-%d00","tenant":"tenant-%02d"}`, firmware, 1+mix%8, mix/8))
		}
	}
	return all
}()

// profile gives a clean start to every consumer and half of the devices. A quarter of the devices speak MQTT 3.1.1.
func (f Fleet) profile(client int) Profile {
	draws, isDevice := f.draws(client, 0), client < f.Devices
	p := Profile{Attributes: attributes[draws.Uint64()%uint64(len(attributes))], CleanStart: "true", ExpirySeconds: "0", Protocol: "5"}
	if isDevice && draws.Uint64()%2 == 0 {
		p.CleanStart, p.ExpirySeconds = "false", "7200"
	}
	if isDevice && draws.Uint64()%4 == 0 {
		p.Protocol = "4"
	}
	return p
}
