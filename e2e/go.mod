module github.com/seckill/seckill/e2e

go 1.26.8

require github.com/seckill/seckill v0.0.0

replace github.com/seckill/seckill => ../
