package lab

import (
	"context"
	"slices"

	"github.com/seckill/seckill/tools/textbook"
)

// experiment is what a name on the command line stands for. Each of its trials is one sale and one row.
type experiment struct {
	Name      string `json:"name"`
	Technique string `json:"technique"`
	Expected  string `json:"expected"`
	trials    []trial
}

type trial interface {
	run(ctx context.Context, bench *workbench) (row, error)
}

// experiments lists the lab in the order in which tutorials improve their code.
func experiments(asked size) []experiment {
	// In the races for stock each user clicks once, so that only the stock is at stake.
	tooMany := asked.withClicks(1).withUsers(max(asked.users, asked.stock+1))
	enoughForAll := asked.withClicks(1).withUsers(min(asked.users, asked.stock))
	alone := asked.withReplicas(1)

	var oneThenSeveral []trial
	for _, s := range slices.Compact([]size{alone, asked}) {
		oneThenSeveral = append(oneThenSeveral,
			textbookTrial{technique: textbook.LocalMutex, size: s, staging: countTogether, timeline: true})
	}

	return []experiment{
		{"no-guard", "read the stock, then decrement it", "oversells",
			once(textbook.NoGuard, tooMany, staleReading)},
		{"version", "update if the version is unchanged; one try", "refuses buyers while stock is left",
			once(textbook.Version, enoughForAll, staleReading)},
		{"cas", "update if the stock is unchanged; one try", "refuses buyers while stock is left",
			once(textbook.CAS, enoughForAll, staleReading)},
		{"row-lock", "SELECT FOR UPDATE", "right, but slow",
			once(textbook.RowLock, tooMany, unstaged)},
		{"conditional", "UPDATE WHERE stock > 0; no lock on the user", "no oversell; one user gets several",
			once(textbook.Conditional, asked, countTogether)},

		{"local-mutex", "a mutex per user", "right on one replica; duplicates on several",
			oneThenSeveral},
		{"unlock-before-commit", "a mutex released inside the transaction", "duplicates on one replica",
			once(textbook.UnlockBeforeCommit, alone, commitTogether)},
		{"check-outside-lock", "count first, lock afterwards", "duplicates on one replica",
			once(textbook.CheckOutsideLock, alone, countTogether)},

		{"setnx-expire", "SETNX, then EXPIRE; killed between", "the user is locked out for good",
			once(textbook.SetNXExpire, asked, killBeforeExpire)},
		{"blind-delete", "SET NX EX, then a plain DEL; a slow holder", "deletes the next holder's lock",
			once(textbook.BlindDelete, asked, slowWork)},
		{"get-then-delete", "the owner is checked, but not atomically", "the same, in a narrower gap",
			once(textbook.GetThenDelete, asked, slowUnlock)},
		{"lua-unlock", "the owner is checked in Lua", "no wrong delete, but the lease still runs out",
			once(textbook.LuaUnlock, asked, slowWork)},
		{"redsync", "redsync's mutex", "no duplicates",
			once(textbook.Redsync, asked, countTogether)},
		{"watchdog", "work longer than the lease, without and with renewal", "duplicates, then none", []trial{
			textbookTrial{
				variant: "off", technique: textbook.Redsync, size: asked, staging: outlastLease, lease: shortLease,
			},
			textbookTrial{
				variant: "on", technique: textbook.Watchdog, size: asked, staging: outlastLease, lease: shortLease,
			},
		}},
		{
			"failover", "a Redis replica is promoted before it has the lock",
			"two holders; with 3 independent nodes, one", []trial{
				textbookTrial{variant: "1 node", technique: textbook.Redsync, size: asked, staging: failOver},
				textbookTrial{
					variant: "3 nodes", technique: textbook.Redsync, size: asked, staging: failOver, redisNodes: 3,
				},
			},
		},

		{"redis-naive", "stock in Redis: GET, then DECR", "oversells",
			once(textbook.RedisNaive, tooMany, staleReading)},
		{"redis-watch", "stock in Redis: WATCH and MULTI; one try", "refuses buyers while stock is left",
			once(textbook.RedisWatch, enoughForAll, staleReading)},
		{"redis-lua", "stock in Redis: one script", "right and fast, until Redis loses its data", []trial{
			textbookTrial{technique: textbook.RedisLua, size: asked, staging: unstaged},
			textbookTrial{variant: "data loss", technique: textbook.RedisLua, size: asked, staging: loseRedis},
		}},

		{"crash", "redsync; killed after the decrement", "loses stock",
			once(textbook.Redsync, asked, killAfterDecrement)},
		{"seckill", "the real services: a local lock, redsync, a crash", "no duplicate and no lost unit", []trial{
			seckillTrial{variant: "local lock", lock: "local", size: asked, staging: blockedInsert},
			seckillTrial{variant: "redsync", lock: "redsync", size: asked, staging: blockedInsert},
			seckillTrial{variant: "crash", lock: "redsync", size: asked, staging: crashInTransit},
		}},
	}
}

func once(technique textbook.Technique, s size, staging textbookStaging) []trial {
	return []trial{textbookTrial{technique: technique, size: s, staging: staging}}
}
