package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

var publicServices = []protoreflect.FullName{"seckill.voucher.v1.VoucherService", "seckill.order.v1.OrderService"}

// rpcWriter remembers the messages and enums that its fields have named, to describe them at the end.
type rpcWriter struct {
	*page
	routes map[protoreflect.Name][]string
	types  []protoreflect.Descriptor
}

// rpcPage describes the RPCs that have an HTTP route. The others are between the services.
func rpcPage(descriptors, openAPI []byte) (*page, error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(descriptors, &set); err != nil {
		return nil, err
	}
	files, err := protodesc.NewFiles(&set)
	if err != nil {
		return nil, err
	}
	w := rpcWriter{page: newPage("RPCs, routes and messages", "the .proto files and gateway-svc/routes.yaml")}
	if w.routes, err = readRoutes(openAPI); err != nil {
		return nil, err
	}
	w.block("[The API](api.md) has the roles, conventions and limits, " +
		"and [Errors](errors.md) the reasons for which a call fails.\n" +
		"The RPCs that order-svc alone calls are in the [`.proto` files](../../proto/seckill/voucher/v1).")
	for _, name := range publicServices {
		service, err := files.FindDescriptorByName(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if err := w.service(service.(protoreflect.ServiceDescriptor)); err != nil {
			return nil, err
		}
	}
	w.block("## Types")
	for i := 0; i < len(w.types); i++ { //nolint:intrange // describing one type can append more
		w.describe(w.types[i])
	}
	return w.page, nil
}

func readRoutes(openAPI []byte) (map[protoreflect.Name][]string, error) {
	var document struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	err := json.Unmarshal(openAPI, &document)
	routes := map[protoreflect.Name][]string{}
	for _, path := range slices.Sorted(maps.Keys(document.Paths)) {
		for _, verb := range slices.Sorted(maps.Keys(document.Paths[path])) {
			// A second route is GetOrder2.
			rpc := protoreflect.Name(strings.TrimRight(document.Paths[path][verb].OperationID, "0123456789"))
			routes[rpc] = append(routes[rpc], code(strings.ToUpper(verb)+" "+path))
		}
	}
	return routes, err
}

func (w *rpcWriter) service(s protoreflect.ServiceDescriptor) error {
	methods := slices.DeleteFunc(all(s.Methods()), func(m protoreflect.MethodDescriptor) bool {
		return w.routes[m.Name()] == nil
	})
	var contents [][]string
	for _, m := range methods {
		_, callers, found := strings.Cut(comment(m), "Callers: ")
		if !found {
			return fmt.Errorf(`the comment of %s must end with "Callers: " and their roles`, m.FullName())
		}
		contents = append(contents, []string{
			link(string(m.Name())), strings.Join(w.routes[m.Name()], "<br>"), strings.TrimSuffix(callers, "."),
		})
	}
	w.block("## %s\n\n%s. %s", s.Name(), code(string(s.FullName())), comment(s))
	w.table([]string{"RPC", "HTTP", "Who may call"}, contents)
	for _, m := range methods {
		summary, _, _ := strings.Cut(comment(m), " Callers: ")
		w.block("### %s\n\n%s", m.Name(), summary)
		w.fields("Request", m.Input())
		if m.IsStreamingServer() {
			w.fields("Each message", m.Output())
		} else {
			w.fields("Response", m.Output())
		}
	}
	return nil
}

func (w *rpcWriter) describe(d protoreflect.Descriptor) {
	w.block("### %s\n\n%s", d.Name(), comment(d))
	switch d := d.(type) {
	case protoreflect.MessageDescriptor:
		w.fields("Field", d)
	case protoreflect.EnumDescriptor:
		var rows [][]string
		for _, value := range all(d.Values()) {
			rows = append(rows, []string{code(string(value.Name())), comment(value)})
		}
		w.table([]string{"Value", "Meaning"}, rows)
	}
}

func (w *rpcWriter) fields(heading string, m protoreflect.MessageDescriptor) {
	var rows [][]string
	for _, f := range all(m.Fields()) {
		rows = append(rows, []string{code(string(f.Name())), w.typeOf(f), comment(f)})
	}
	w.table([]string{heading, "Type", "Meaning"}, rows)
	if text := comment(m); text != "" && !slices.Contains(w.types, protoreflect.Descriptor(m)) {
		w.block("%s", text)
	}
}

func (w *rpcWriter) typeOf(f protoreflect.FieldDescriptor) string {
	name := f.Kind().String()
	switch {
	case f.IsMap():
		return "map of " + w.typeOf(f.MapKey()) + " to " + w.typeOf(f.MapValue())
	case f.Message() != nil:
		name = w.mention(f.Message())
	case f.Enum() != nil:
		name = w.mention(f.Enum())
	}
	if f.IsList() {
		return "list of " + name
	}
	return name
}

func (w *rpcWriter) mention(d protoreflect.Descriptor) string {
	if d.ParentFile().Package() == "google.protobuf" {
		return string(d.Name())
	}
	if !slices.Contains(w.types, d) {
		w.types = append(w.types, d)
	}
	return link(string(d.Name()))
}

func comment(d protoreflect.Descriptor) string {
	return prose(d.ParentFile().SourceLocations().ByDescriptor(d).LeadingComments)
}

// all turns one of protoreflect's lists into a slice.
func all[Item any](list interface {
	Len() int
	Get(int) Item
}) []Item {
	items := make([]Item, list.Len())
	for i := range items {
		items[i] = list.Get(i)
	}
	return items
}
