package spansink_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"local/spansink"
)

type optionCase struct {
	Name    string
	Options map[string]any
	Names   []string
}

func optionCases(t *testing.T) (cases struct {
	Secret            string
	Accepted, Refused []optionCase
}) {
	ok(t, json.Unmarshal(must(os.ReadFile(filepath.Join(fixtures, "option-cases.json"))), &cases))
	t.Chdir(t.TempDir())
	return cases
}

// fieldName finds the field for an option that is spelled as in TOML.
func fieldName(option string) string {
	letters := strings.ReplaceAll(strings.TrimSuffix(option, "_millis"), "_", "")
	for _, options := range []reflect.Type{reflect.TypeFor[spansink.Config](), reflect.TypeFor[spansink.TLS]()} {
		if field, found := options.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, letters) }); found {
			return field.Name
		}
	}
	return option
}

func respelled(options map[string]any) (fields map[string]any, hasZero bool) {
	fields = map[string]any{}
	for option, value := range options {
		hasZero = hasZero || reflect.ValueOf(value).IsZero()
		if millis, isNumber := value.(float64); isNumber && strings.HasSuffix(option, "_millis") {
			value = time.Duration(millis) * time.Millisecond
		} else if option == "tls" {
			value, _ = respelled(value.(map[string]any))
		}
		fields[fieldName(option)] = value
	}
	return fields, hasZero
}

// typed gives a case as a Config, unless the compiler would refuse it or a zero would mean "unset".
func typed(options map[string]any) (config spansink.Config, isPossible bool) {
	fields, hasZero := respelled(options)
	decoder := json.NewDecoder(bytes.NewReader(must(json.Marshal(fields))))
	decoder.DisallowUnknownFields()
	return config, decoder.Decode(&config) == nil && !hasZero
}

func TestTheAcceptedOptionCasesOpen(t *testing.T) {
	for _, accepted := range optionCases(t).Accepted {
		t.Run(accepted.Name, func(t *testing.T) {
			ok(t, must(spansink.OpenJSON(must(json.Marshal(accepted.Options)))).Close())
			config, isPossible := typed(accepted.Options)
			if !isPossible {
				t.Fatal("Config cannot express this case")
			}
			ok(t, open(t, config).Close())
		})
	}
}

func TestTheRefusedOptionCasesAreNamedAndKeepTheirSecret(t *testing.T) {
	cases, asConfig := optionCases(t), 0
	for _, refused := range cases.Refused {
		t.Run(refused.Name, func(t *testing.T) {
			check := func(err error, spell func(string) string) {
				for _, name := range refused.Names {
					fails(t, err, spansink.ErrConfig, spell(name))
				}
				if strings.Contains(err.Error(), cases.Secret) {
					t.Fatal(err)
				}
			}
			_, err := spansink.OpenJSON(must(json.Marshal(refused.Options)))
			check(err, strings.Clone)
			if config, isPossible := typed(refused.Options); isPossible {
				asConfig++
				_, err = spansink.Open(config)
				check(err, fieldName)
			}
		})
	}
	if asConfig < len(cases.Refused)/2 {
		t.Fatalf("only %d cases ran as a Config", asConfig)
	}
}

func TestTextThatWouldNameAnotherPathIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := spansink.Open(spansink.Config{OutputDirectory: "caf\xe9"})
	fails(t, err, spansink.ErrConfig, "OutputDirectory is not UTF-8")
	_, err = spansink.Open(spansink.Config{OutputDirectory: "out", ResourceAttributes: map[string]string{"a": "\xff"}})
	fails(t, err, spansink.ErrConfig, "ResourceAttributes is not UTF-8")
	_, err = spansink.OpenPluginsTOML("plugins.toml\x00.old")
	fails(t, err, spansink.ErrInput, "NUL")
	_, err = spansink.Open()
	fails(t, err, spansink.ErrConfig, "no destination")
	if entries := must(os.ReadDir(".")); len(entries) > 0 {
		t.Fatalf("created %v", entries)
	}
}

func TestDurationsBelowAMillisecondRoundUpAndNegativeOnesAreRefused(t *testing.T) {
	open(t, spansink.Config{ScheduledDelay: time.Microsecond})
	_, err := spansink.Open(spansink.Config{OutputDirectory: t.TempDir(), ScheduledDelay: -time.Second})
	fails(t, err, spansink.ErrConfig, "ScheduledDelay")
}

type schema struct {
	Definitions, Properties map[string]schema
	Items                   *schema
	Enum                    []string
}

// The core defines the options. This holds the Go types to its schema, in names and in choices.
func TestConfigHasExactlyTheCoresOptions(t *testing.T) {
	program := os.Getenv("SPANSINK")
	if program == "" {
		t.Skip("needs the spansink program in $SPANSINK, as `make check-go` sets it")
	}
	var document schema
	ok(t, json.Unmarshal(must(exec.Command(program, "plugins", "schema").Output()), &document))
	lists := document.Definitions["observability"].Properties["config"].Properties["opentelemetry"].Properties
	options := lists["file_sinks"].Items.Properties
	maps.Copy(options, lists["traces"].Items.Properties)

	choices := map[string]string{
		"format":          fmt.Sprint([]spansink.Format{spansink.FormatJSONLines, spansink.FormatProto}),
		"mode":            fmt.Sprint([]spansink.Mode{spansink.ModeAppend, spansink.ModeOverwrite}),
		"transport":       fmt.Sprint([]spansink.Transport{spansink.TransportHTTPBinary, spansink.TransportGRPC}),
		"type":            fmt.Sprint([]spansink.Type{spansink.TypeFull, spansink.TypeGenAI, spansink.TypeOpenInference}),
		"mark_projection": fmt.Sprint([]spansink.MarkProjection{spansink.MarkInherit, spansink.MarkEvent, spansink.MarkTool}),
	}
	for fields, options := range map[reflect.Type]map[string]schema{
		reflect.TypeFor[spansink.Config](): options,
		reflect.TypeFor[spansink.TLS]():    options["tls"].Properties,
	} {
		if fields.NumField() != len(options) {
			t.Errorf("%v has %d fields for %d options", fields, fields.NumField(), len(options))
		}
		for name, option := range options {
			if _, found := fields.FieldByName(fieldName(name)); !found {
				t.Errorf("%v lacks %s", fields, name)
			}
			if option.Enum != nil && fmt.Sprint(option.Enum) != choices[name] {
				t.Errorf("%s is one of %v", name, option.Enum)
			}
		}
	}
}
