package rest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/seckill/seckill/gateway-svc/internal/upstream"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// runGenerated shows a generated handler none of the client's headers, and lets it set none.
// It would pass some on as metadata, both ways.
func runGenerated(ctx context.Context, handler runtime.HandlerFunc, r request, sent []byte) ([]byte, error) {
	bare := http.Request{
		Method: r.Method, URL: &url.URL{}, Form: r.query, PostForm: url.Values{},
		Body: &body{bytes.NewReader(sent), r.path},
	}
	reply := recorder{header: http.Header{}}
	handler(&reply, bare.WithContext(ctx), r.path)
	return reply.Bytes(), reply.err
}

// recorder takes a generated handler's reply.
type recorder struct {
	bytes.Buffer
	header http.Header
	err    error
}

func (r *recorder) Header() http.Header { return r.header }
func (*recorder) WriteHeader(int)       {}

func keepError(
	_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, err error,
) {
	if reply, isGenerated := w.(*recorder); isGenerated {
		reply.err = err
	} else {
		writeError(w, upstream.Explain(err), false)
	}
}

// body brings the path's values to the decoder.
type body struct {
	io.Reader
	path pathValues
}

func (*body) Close() error { return nil }

// marshaler reads a body as exactly one message, whatever its Content-Type says: `curl -d` calls it a form.
type marshaler struct{ runtime.JSONPb }

func (*marshaler) NewDecoder(from io.Reader) runtime.Decoder {
	return runtime.DecoderFunc(func(into any) error {
		text, err := io.ReadAll(from)
		if err != nil || len(bytes.TrimSpace(text)) == 0 {
			return err
		}
		message := messageAt(into)
		if err := protojson.Unmarshal(text, message); err != nil {
			return err
		}
		if sent, isWhole := from.(*body); isWhole { // a PATCH is copied, and its id refused as part of the mask
			return sent.path.agreeWith(message.ProtoReflect())
		}
		return nil
	})
}

// agreeWith refuses a body that names another order or voucher, which grpc-gateway would silently overrule.
func (p pathValues) agreeWith(message protoreflect.Message) error {
	for name, value := range p {
		field := message.Descriptor().Fields().ByName(protoreflect.Name(name))
		if field != nil && message.Has(field) && message.Get(field).String() != value {
			return fmt.Errorf("%s is %s in the path, but %s in the body", name, value, message.Get(field))
		}
	}
	return nil
}

// messageAt takes a request, or the address of its field that the body stands for.
func messageAt(into any) proto.Message {
	if field, is := into.(**voucherv1.Voucher); is {
		*field = &voucherv1.Voucher{}
		return *field
	}
	return into.(proto.Message)
}
