// The Collector's OTLP receiver feeding its file exporter, with their default settings.
//
// It is called as `collector FORMAT FILE COMMAND...` and serves until the command ends, so that
// the benchmark can drive it just as it drives `spansink run`.
package main

import (
	"context"
	"log"
	"net"
	"os"
	"os/exec"

	"github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
)

type settings = map[string]any

func main() {
	format, path, command := os.Args[1], os.Args[2], os.Args[3:]
	ctx, host := context.Background(), componenttest.NewNopHost()

	files := fileexporter.NewFactory()
	fileConfig := configure(files.CreateDefaultConfig(), settings{"path": path, "format": format})
	exporter := must(files.CreateTraces(ctx, exportertest.NewNopSettings(files.Type()), fileConfig))

	protocol, address := "http", freeAddress()
	if os.Getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") == "grpc" {
		protocol = "grpc"
	}
	otlp := otlpreceiver.NewFactory()
	otlpConfig := configure(otlp.CreateDefaultConfig(), settings{"protocols": settings{protocol: settings{"endpoint": address}}})
	receiver := must(otlp.CreateTraces(ctx, receivertest.NewNopSettings(otlp.Type()), otlpConfig, exporter))

	check(exporter.Start(ctx, host))
	check(receiver.Start(ctx, host))
	child := exec.Command(command[0], command[1:]...)
	child.Env = append(os.Environ(), "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://"+address)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	check(child.Run())
	check(receiver.Shutdown(ctx))
	check(exporter.Shutdown(ctx))
}

func configure(config any, given settings) any {
	check(confmap.NewFromStringMap(given).Unmarshal(config))
	return config
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
