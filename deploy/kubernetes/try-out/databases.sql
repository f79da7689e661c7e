-- A database for each service, and an account that can reach no other.
CREATE DATABASE seckill_vouchers;
CREATE USER voucher_svc IDENTIFIED BY 'try-out';
GRANT ALL ON seckill_vouchers.* TO voucher_svc;

CREATE DATABASE seckill_orders;
CREATE USER order_svc IDENTIFIED BY 'try-out';
GRANT ALL ON seckill_orders.* TO order_svc;
