package audit

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// The SDK serves Prometheus's default registry. The figures are for all of the process's data sources together.
var (
	cacheHits  = promauto.NewCounter(prometheus.CounterOpts{Name: tables.MetricPrefix + "cache_slices_served_total", Help: "Slices of time that came from the cache."})
	cacheBytes = promauto.NewGauge(prometheus.GaugeOpts{Name: tables.MetricPrefix + "cache_bytes", Help: "The size of the slices in the cache."})
)

func (a *Auditor) reportCacheSize() {
	size := a.cache.Bytes()
	cacheBytes.Add(float64(size - a.reportedBytes.Swap(size)))
}
