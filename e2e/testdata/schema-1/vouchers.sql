-- mysqldump of the voucher database. The unpaid order is due in 2999, so that it stays unpaid.
CREATE TABLE `adjustments` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `request_id` varbinary(128) NOT NULL,
  `voucher_id` bigint NOT NULL,
  `delta` bigint NOT NULL,
  `create_time` datetime(6) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `by_request` (`request_id`),
  KEY `by_voucher` (`voucher_id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4;
INSERT INTO `adjustments` VALUES (1,0x726573746F636B,1,5,'2026-12-25 21:46:41.553752');
CREATE TABLE `goose_db_version` (
  `id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `version_id` bigint NOT NULL,
  `is_applied` tinyint(1) NOT NULL,
  `tstamp` datetime DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=6 DEFAULT CHARSET=utf8mb4;
INSERT INTO `goose_db_version` VALUES (1,0,1,'2026-12-25 21:46:40');
INSERT INTO `goose_db_version` VALUES (2,1,1,'2026-12-25 21:46:40');
INSERT INTO `goose_db_version` VALUES (3,2,1,'2026-12-25 21:46:40');
INSERT INTO `goose_db_version` VALUES (4,3,1,'2026-12-25 21:46:40');
INSERT INTO `goose_db_version` VALUES (5,4,1,'2026-12-25 21:46:40');
CREATE TABLE `goose_lock` (
  `lock_id` bigint NOT NULL,
  `locked` tinyint(1) NOT NULL DEFAULT '0',
  `locked_at` datetime(6) DEFAULT NULL,
  `locked_by` text,
  `lease_expires_at` datetime(6) DEFAULT NULL,
  `updated_at` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`lock_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO `goose_lock` VALUES (4097083626,0,NULL,NULL,NULL,'2026-12-25 21:46:40.548190');
CREATE TABLE `ledger` (
  `voucher_id` bigint NOT NULL,
  `seq` bigint NOT NULL COMMENT 'given under the voucher''s row lock, so without holes',
  `user_id` varbinary(128) NOT NULL,
  `purchase_number` int NOT NULL,
  `order_id` bigint NOT NULL,
  `request_id` varbinary(128) NOT NULL,
  `pay_value` bigint NOT NULL,
  `currency` varbinary(3) NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `pay_deadline` datetime(6) NOT NULL,
  `restored` tinyint(1) NOT NULL DEFAULT '0',
  PRIMARY KEY (`voucher_id`,`seq`),
  UNIQUE KEY `by_purchase` (`voucher_id`,`user_id`,`purchase_number`),
  UNIQUE KEY `by_order` (`order_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO `ledger` VALUES (1,1,0x6162,1,133185222157008897,0x7231,8000,0x434E59,'2026-12-25 21:46:41.624778','2026-12-25 22:01:41.624778',1);
INSERT INTO `ledger` VALUES (1,2,0x6162,2,133185222157008898,0x7232,8000,0x434E59,'2026-12-25 21:46:41.776202','2999-01-01 00:00:00.000000',0);
INSERT INTO `ledger` VALUES (1,3,0x4162,1,133185222157008899,0x7231,8000,0x434E59,'2026-12-25 21:46:41.921754','2026-12-25 22:01:41.921754',0);
INSERT INTO `ledger` VALUES (1,4,0x616220,1,133185226451976196,0x7231,8000,0x434E59,'2026-12-25 21:46:42.181058','2026-12-25 22:01:42.181058',0);
INSERT INTO `ledger` VALUES (1,5,0xE794A8E688B7,1,133185226451976197,0x7231,8000,0x434E59,'2026-12-25 21:46:42.492607','2026-12-25 22:01:42.492607',0);
INSERT INTO `ledger` VALUES (1,6,0x757365722D35,1,133185226451976198,0x7231,8000,0x434E59,'2026-12-25 21:46:42.899656','2026-12-25 22:01:42.899656',1);
INSERT INTO `ledger` VALUES (2,1,0x757365722D36,1,133185230746943495,0x7231,0,_binary '','2026-12-25 21:46:43.218940','2026-12-25 21:46:43.219940',1);
CREATE TABLE `settlements` (
  `voucher_id` bigint NOT NULL,
  `settled_seq` bigint NOT NULL DEFAULT '0' COMMENT 'every ledger entry up to here has its order',
  PRIMARY KEY (`voucher_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO `settlements` VALUES (1,6);
INSERT INTO `settlements` VALUES (2,1);
CREATE TABLE `vouchers` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `request_id` varbinary(128) DEFAULT NULL,
  `request_digest` binary(32) NOT NULL COMMENT 'tells a retry from a reused request_id',
  `shop_id` bigint NOT NULL,
  `title` varchar(255) NOT NULL,
  `subtitle` varchar(255) NOT NULL,
  `rules` text NOT NULL,
  `pay_value` bigint NOT NULL,
  `actual_value` bigint NOT NULL,
  `currency` varbinary(3) NOT NULL,
  `external_ref` varchar(255) NOT NULL,
  `initial_stock` bigint NOT NULL,
  `total_stock` bigint NOT NULL,
  `remaining_stock` bigint NOT NULL,
  `begin_time` datetime(6) NOT NULL,
  `end_time` datetime(6) NOT NULL,
  `per_user_limit` int NOT NULL,
  `payment_window_ns` bigint NOT NULL,
  `paused` tinyint(1) NOT NULL,
  `hidden` tinyint(1) NOT NULL,
  `last_seq` bigint NOT NULL DEFAULT '0' COMMENT 'the newest ledger entry',
  `unsettled` tinyint(1) NOT NULL DEFAULT '0' COMMENT 'set by a sale, cleared once its orders exist',
  PRIMARY KEY (`id`),
  UNIQUE KEY `by_request` (`request_id`),
  KEY `by_shop` (`shop_id`),
  KEY `by_unsettled` (`unsettled`),
  CONSTRAINT `stock_not_negative` CHECK ((`remaining_stock` >= 0))
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4;
INSERT INTO `vouchers` VALUES (1,0x6C756E6368,0x8C6B83440893ACD6F602E725DD14FF246E0DBFE3DE251616120E8A9245BF5F78,7,'100元代金券 🍜','\"Weekdays\" only','One per table.\nIt\'s not change.',8000,10000,0x434E59,'sku-1',10,15,11,'2026-12-25 21:46:41.468182','2999-01-01 00:00:00.000000',2,900000000000,0,0,6,0);
INSERT INTO `vouchers` VALUES (2,NULL,0xB0DEEB389872AE3BC7C210161AA1250A92E91D31BC528F07A80982EE34F011AB,0,'Staff','','',0,0,_binary '','',3,3,3,'2026-12-25 21:46:41.517333','2999-01-01 00:00:00.000000',1,1000000,0,1,1,0);
