package api

import (
	"cmp"
	"context"
	"math"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// ListUnsettledLedgers lists the ledgers that await an acknowledgement.
func (s *Server) ListUnsettledLedgers(
	ctx context.Context, request *voucherv1.ListUnsettledLedgersRequest,
) (*voucherv1.ListUnsettledLedgersResponse, error) {
	positions, err := s.store.Unsettled(ctx, request.GetAfterVoucherId(), maxItems)
	if err != nil {
		return nil, err
	}
	return &voucherv1.ListUnsettledLedgersResponse{Positions: xslices.Map(positions, positionToProto)}, nil
}

// ListLedgerEntries lists a range of one ledger.
func (s *Server) ListLedgerEntries(
	ctx context.Context, request *voucherv1.ListLedgerEntriesRequest,
) (*voucherv1.ListLedgerEntriesResponse, error) {
	id, after, through := request.GetVoucherId(), request.GetAfterSequence(), request.GetThroughSequence()
	if err := cmp.Or(
		check.ID("voucher_id", id),
		check.Range("after_sequence", after, 0, math.MaxInt64-maxItems),
		check.Range("through_sequence", through, after, after+maxItems),
	); err != nil {
		return nil, err
	}
	read := s.store.Entries
	if request.GetForAudit() {
		read = s.store.EntriesToAudit
	}
	entries, now, err := read(ctx, id, after, through)
	if err != nil {
		return nil, err
	}
	return &voucherv1.ListLedgerEntriesResponse{
		Entries: xslices.Map(entries, entryToProto), ServerTime: wire.Timestamp(now),
	}, nil
}

// ListVoucherVersions returns vouchers as they were described when some entries were made.
func (s *Server) ListVoucherVersions(
	ctx context.Context, request *voucherv1.ListVoucherVersionsRequest,
) (*voucherv1.ListVoucherVersionsResponse, error) {
	wanted := xslices.Map(request.GetVersions(), func(v *voucherv1.VoucherVersion) voucher.Version {
		return voucher.Version{VoucherID: v.GetVoucherId(), Number: v.GetTermsVersion(), VariantID: v.GetVariantId()}
	})
	if err := check.List("versions", wanted, protocol.MaxVersions); err != nil {
		return nil, err
	}
	found, err := s.store.Versions(ctx, wanted)
	return &voucherv1.ListVoucherVersionsResponse{Vouchers: xslices.Map(found, voucherToProto)}, err
}

// SettleLedgers acknowledges that ledger entries have their orders.
func (s *Server) SettleLedgers(
	ctx context.Context, request *voucherv1.SettleLedgersRequest,
) (*voucherv1.SettleLedgersResponse, error) {
	if err := check.List("positions", request.GetPositions(), maxItems); err != nil {
		return nil, err
	}
	return &voucherv1.SettleLedgersResponse{}, s.store.Settle(ctx,
		xslices.Map(request.GetPositions(), positionFromProto))
}

// SummarizeLedger returns a voucher's stock and its ledger's totals.
func (s *Server) SummarizeLedger(
	ctx context.Context, request *voucherv1.SummarizeLedgerRequest,
) (*voucherv1.SummarizeLedgerResponse, error) {
	if err := check.ID("voucher_id", request.GetVoucherId()); err != nil {
		return nil, err
	}
	summary, err := s.store.Summarize(ctx, request.GetVoucherId())
	if err != nil {
		return nil, err
	}
	return &voucherv1.SummarizeLedgerResponse{
		Voucher: voucherToProto(summary.Voucher),
		Position: positionToProto(voucher.Snapshot{
			Sale: summary.Voucher.Sale, SettledSequence: summary.SettledSequence,
		}.Position()),
		Accounts:    accountsOf(summary),
		StoredSums:  &voucherv1.StockAccount{TotalStock: summary.StoredSums.TotalStock, RemainingStock: summary.StoredSums.RemainingStock},
		EntryCount:  summary.EntryCount,
		Adjustments: xslices.Map(summary.Adjustments, adjustmentToProto),

		SettlementMissing: summary.SettlementMissing,
	}, nil
}

// accountsOf also has one, without stock, for a variant that only the ledger knows.
func accountsOf(summary voucher.Summary) (accounts []*voucherv1.StockAccount) {
	add := func(id variant.ID, c voucher.Counts) {
		accounts = append(accounts, &voucherv1.StockAccount{
			VariantId: id, InitialStock: c.InitialStock, TotalStock: c.TotalStock, RemainingStock: c.RemainingStock,
			TakenUnits: summary.Ledger[id].Taken, RestoredUnits: summary.Ledger[id].Restored,
		})
	}
	for id, c := range summary.Voucher.EachVariant {
		add(id, *c)
	}
	for id := range summary.Ledger {
		if summary.Voucher.Of(id) == nil {
			add(id, voucher.Counts{})
		}
	}
	return accounts
}
