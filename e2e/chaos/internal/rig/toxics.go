package rig

import (
	"encoding/binary"
	"strings"
	"sync/atomic"

	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
)

func init() {
	toxics.Register("switch", new(toxicSwitch))
	toxics.Register("translation", new(translation))
}

// toxicSwitch stays in place and runs one toxic after another. Toxiproxy's own way
// of removing a toxic hangs if a connection has died with data still on its way.
type toxicSwitch struct {
	current atomic.Pointer[spell]
}

type spell struct {
	toxic toxics.Toxic
	over  chan struct{}
}

func (s *toxicSwitch) set(toxic toxics.Toxic) {
	if last := s.current.Swap(&spell{toxic, make(chan struct{})}); last != nil {
		close(last.over)
	}
}

// GetBufferSize keeps latency from also limiting bandwidth.
func (*toxicSwitch) GetBufferSize() int { return new(toxics.LatencyToxic).GetBufferSize() }

func (s *toxicSwitch) Pipe(stub *toxics.ToxicStub) {
	for !stub.Closed() {
		now := s.current.Load()
		stub.Interrupt = now.over
		now.toxic.Pipe(stub)
		if messy, ok := now.toxic.(toxics.CleanupToxic); ok {
			messy.Cleanup(stub)
		}
	}
}

// relay passes chunks on until pass refuses one, which ends the connection.
func relay(stub *toxics.ToxicStub, pass func(*stream.StreamChunk) bool) {
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil || !pass(chunk) {
				stub.Close()
				return
			}
			stub.Output <- chunk
		}
	}
}

// translation replaces ports in replies, so that a Sentinel sends its client to the proxies.
// All the rig's ports have five digits, so lengths stay right.
type translation struct {
	ports atomic.Pointer[strings.Replacer]
}

func (t *translation) Pipe(stub *toxics.ToxicStub) {
	relay(stub, func(chunk *stream.StreamChunk) bool {
		chunk.Data = []byte(t.ports.Load().Replace(string(chunk.Data)))
		return true
	})
}

// lostCommit drops the first OK packet that follows a write and shows no open transaction.
type lostCommit struct{}

func (*lostCommit) Pipe(stub *toxics.ToxicStub) {
	wrote := false
	relay(stub, func(chunk *stream.StreamChunk) bool {
		changedRows, inTransaction, isOK := parseOK(chunk.Data)
		wrote = wrote || isOK && changedRows
		return !isOK || !wrote || inTransaction
	})
}

// parseOK reads MySQL's answer to a statement without rows: a length of three bytes,
// the sequence number 1, a zero, the rows changed, the last insert id and the status flags.
func parseOK(packet []byte) (changedRows, inTransaction, isOK bool) {
	const shortest, transactionFlag = 11, 1
	if len(packet) < shortest || packet[3] != 1 || packet[4] != 0 || int(packet[0]) != len(packet)-4 {
		return false, false, false
	}
	flags := skipInteger(skipInteger(packet[5:]))
	return packet[5] != 0, binary.LittleEndian.Uint16(flags)&transactionFlag != 0, true
}

func skipInteger(data []byte) []byte {
	moreBytes := map[byte]int{0xfc: 2, 0xfd: 3, 0xfe: 8}
	return data[1+moreBytes[data[0]]:]
}
