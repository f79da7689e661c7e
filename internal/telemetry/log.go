package telemetry

import (
	"log/slog"
	"os"
)

// LogConfig holds the flags for logging.
type LogConfig struct {
	Level  slog.Level `name:"log-level" default:"info" help:"debug, info, warn or error."`
	Format string     `name:"log-format" default:"text" enum:"text,json" help:"text or json."`
}

// Install sends the process's log to standard error.
func (c LogConfig) Install() {
	options := &slog.HandlerOptions{Level: c.Level}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if c.Format == "json" {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler))
}
