// Package cli is the command line that the services share.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/seckill/seckill/internal/heap"
	"github.com/seckill/seckill/internal/mysqldb/schema"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/internal/version"
)

// Program describes one service's binary.
type Program struct {
	Name, Description string
	Port, MetricsPort string
	Migrations        schema.Migrations
}

// Main runs the serve or the migrate command until SIGINT or SIGTERM, and exits on failure.
// Serve is a kong command whose Run method may take a context.Context and the Program.
func Main[Serve any](program Program) {
	var commands struct {
		Common  common  `embed:""`
		Serve   Serve   `cmd:"" help:"Serve gRPC."`
		Migrate migrate `cmd:"" help:"Bring the database's schema up to date, and exit."`
	}
	run(program, &commands, &commands.Common)
}

// MainWithoutDatabase is Main with the serve command alone.
func MainWithoutDatabase[Serve any](program Program) {
	var commands struct {
		Common common `embed:""`
		Serve  Serve  `cmd:"" help:"Serve HTTP."`
	}
	run(program, &commands, &commands.Common)
}

type common struct {
	Version kong.VersionFlag    `env:"-" help:"Print the version and the commit."`
	Log     telemetry.LogConfig `embed:""`
}

func run[Commands any](program Program, commands *Commands, flags *common) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command := kong.Parse(commands,
		kong.Name(program.Name),
		kong.Description(program.Description),
		kong.DefaultEnvars("SECKILL"),
		kong.Vars{
			"version": program.Name + " " + version.String(), "port": program.Port, "metrics_port": program.MetricsPort,
		},
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(program),
	)
	heap.Pad()
	flags.Log.Install()
	flushTraces, err := telemetry.StartTracing(ctx, program.Name)
	command.FatalIfErrorf(err)
	err = command.Run()
	flushTraces()
	command.FatalIfErrorf(err)
}
