// Command openapi is the buf plugin that writes the gateway's OpenAPI 3 document. grpc-gateway's generator of
// version 3 cannot read routes.yaml, so this runs that of version 2, with the same options, and converts its result.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/pluginpb"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	var request pluginpb.CodeGeneratorRequest
	if err := proto.Unmarshal(input, &request); err != nil {
		return err
	}
	types, err := readTypes(request.GetProtoFile())
	if err != nil {
		return err
	}
	response, err := generateVersion2(input)
	if err != nil {
		return err
	}
	file := response.GetFile()[0]
	document, err := convert(file.GetContent(), types)
	if err != nil {
		return err
	}
	file.Name, file.Content = new("openapi.json"), &document
	output, err := proto.Marshal(response)
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(output)
	return err
}

func generateVersion2(request []byte) (*pluginpb.CodeGeneratorResponse, error) {
	plugin := exec.Command("protoc-gen-openapiv2")
	plugin.Stdin, plugin.Stderr = bytes.NewReader(request), os.Stderr
	output, err := plugin.Output()
	if err != nil {
		return nil, fmt.Errorf("protoc-gen-openapiv2: %w", err)
	}
	var response pluginpb.CodeGeneratorResponse
	if err := proto.Unmarshal(output, &response); err != nil {
		return nil, err
	}
	if response.Error != nil {
		return nil, errors.New(response.GetError())
	}
	return &response, nil
}

func convert(version2 string, types protoTypes) (string, error) {
	var old openapi2.T
	if err := json.Unmarshal([]byte(version2), &old); err != nil {
		return "", err
	}
	document, err := openapi2conv.ToV3(&old)
	if err != nil {
		return "", err
	}
	completeRoutes(document)
	completeSchemas(document, types)
	if err := document.Validate(context.Background()); err != nil {
		return "", err
	}
	text, err := json.MarshalIndent(document, "", "  ")
	return string(text) + "\n", err
}
