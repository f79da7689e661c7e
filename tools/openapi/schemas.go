package main

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

const schemaPrefix = "#/components/schemas/"

// A reply has every plain field. Of the messages, times and durations, it always has those that match alwaysSet
// and are not in sometimesUnset. The gateway's tests hold its replies against the document.
var (
	alwaysSet = []string{
		"*Response.voucher", "*Response.order", "*Response.entry", "*Response.draw",
		"*Response.stats", "*Response.audit",
		"*Response.webhook", "*Response.error", "*Response.server_time", "CancelSaleResponse.progress",
		"*.create_time", "Voucher.begin_time", "Voucher.end_time", "Voucher.payment_window",
		"Order.pay_deadline", "Order.update_time", "OrderEvent.time", "OrderEvent.order",
		"WaitlistEntry.join_time", "Draw.close_time", "TimelineInterval.begin_time",
	}
	sometimesUnset = []string{"ExtendOrderResponse.order"}
)

// neverInAMessage are the comments of an enum's zero value that keep it out of the enum's schema.
var neverInAMessage = []string{"Never sent", "Refused as input", "As a filter"}

// protoTypes are the API's messages and enums, under their schemas' names.
type protoTypes struct {
	messages map[string]protoreflect.MessageDescriptor
	enums    map[string]protoreflect.EnumDescriptor
}

func readTypes(descriptors []*descriptorpb.FileDescriptorProto) (protoTypes, error) {
	types := protoTypes{map[string]protoreflect.MessageDescriptor{}, map[string]protoreflect.EnumDescriptor{}}
	files, err := protodesc.NewFiles(&descriptorpb.FileDescriptorSet{File: descriptors})
	if err != nil {
		return types, err
	}
	for file := range files.RangeFiles {
		for i := range file.Messages().Len() {
			message := file.Messages().Get(i)
			types.messages[string(message.Name())] = message
		}
		for i := range file.Enums().Len() {
			enum := file.Enums().Get(i)
			types.enums[string(enum.Name())] = enum
		}
	}
	return types, nil
}

// completeSchemas says what a reply always has, so that a generated client need not doubt every field.
func completeSchemas(document *openapi3.T, types protoTypes) {
	schemas := document.Components.Schemas
	replies := map[string]bool{}
	var bodies []*openapi3.SchemaRef
	for _, item := range document.Paths.Map() {
		for _, operation := range item.Operations() {
			for _, response := range operation.Responses.Map() {
				for _, content := range response.Value.Content {
					noteReply(content.Schema, replies)
				}
			}
			if operation.RequestBody != nil {
				bodies = append(bodies, operation.RequestBody.Value.Content[jsonType].Schema)
			}
		}
	}
	for name, schema := range schemas {
		if enum := types.enums[name]; enum != nil {
			completeEnum(schema.Value, enum)
		}
		if message := types.messages[name]; message != nil {
			describeReferences(schema.Value, message)
		}
	}
	for _, body := range bodies {
		*body = *asInput(body, schemas, replies)
	}
	for name := range replies {
		schema := schemas[name].Value
		for _, field := range slices.Sorted(maps.Keys(schema.Properties)) {
			if isAlwaysSet(types.messages[name].Fields().ByTextName(field)) {
				schema.Required = append(schema.Required, field)
			}
		}
	}
}

// noteReply records the names of the messages that a reply can hold.
func noteReply(schema *openapi3.SchemaRef, replies map[string]bool) {
	if schema == nil || schema.Value.Enum != nil {
		return
	}
	if schema.Ref != "" {
		replies[path.Base(schema.Ref)] = true
	}
	noteReply(schema.Value.Items, replies)
	noteReply(schema.Value.AdditionalProperties.Schema, replies)
	for _, property := range schema.Value.Properties {
		noteReply(property, replies)
	}
}

func completeEnum(schema *openapi3.Schema, enum protoreflect.EnumDescriptor) {
	schema.Default = nil
	meaning := comment(enum.Values().ByNumber(0))
	if slices.ContainsFunc(neverInAMessage, func(words string) bool { return strings.HasPrefix(meaning, words) }) {
		schema.Enum = schema.Enum[1:]
	}
}

// describeReferences gives a field of a named type its own comment, which OpenAPI 3.0 ignores beside a $ref.
func describeReferences(schema *openapi3.Schema, message protoreflect.MessageDescriptor) {
	for name, property := range schema.Properties {
		if property.Ref != "" {
			text := comment(message.Fields().ByTextName(name))
			described := openapi3.Schema{
				AllOf: openapi3.SchemaRefs{property}, Description: text,
				ReadOnly: strings.Contains(text, "Output only."),
			}
			schema.Properties[name] = described.NewRef()
		}
	}
}

// asInput returns the schema as a request holds it: without output fields, and with none required.
// A message that replies hold too gets a second schema, such as VoucherInput.
func asInput(ref *openapi3.SchemaRef, schemas openapi3.Schemas, replies map[string]bool) *openapi3.SchemaRef {
	if ref == nil || ref.Value.Enum != nil {
		return ref
	}
	input := *ref.Value
	input.Items, input.AllOf, input.Properties = asInput(input.Items, schemas, replies), nil, openapi3.Schemas{}
	for _, part := range ref.Value.AllOf {
		input.AllOf = append(input.AllOf, asInput(part, schemas, replies))
	}
	for name, property := range ref.Value.Properties {
		isOutput := property.Value.ReadOnly || property.Ref == schemaPrefix+"VoucherState" // in a PATCH, it has lost its mark
		if !isOutput {
			input.Properties[name] = asInput(property, schemas, replies)
		}
	}
	if ref.Ref == "" {
		return input.NewRef()
	}
	name := path.Base(ref.Ref)
	if replies[name] {
		name += "Input"
	}
	schemas[name] = input.NewRef()
	return openapi3.NewSchemaRef(schemaPrefix+name, &input)
}

func isAlwaysSet(field protoreflect.FieldDescriptor) bool {
	name := string(field.Parent().Name() + "." + field.Name())
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are well formed
		return matched
	}
	return !field.HasPresence() || slices.ContainsFunc(alwaysSet, matches) && !slices.Contains(sometimesUnset, name)
}

func comment(d protoreflect.Descriptor) string {
	return strings.Join(strings.Fields(d.ParentFile().SourceLocations().ByDescriptor(d).LeadingComments), " ")
}
