-- mysqldump of the order database. The unpaid order is due in 2999, so that it stays unpaid.
CREATE TABLE `goose_db_version` (
  `id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `version_id` bigint NOT NULL,
  `is_applied` tinyint(1) NOT NULL,
  `tstamp` datetime DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4;
INSERT INTO `goose_db_version` VALUES (1,0,1,'2026-12-25 21:46:40');
INSERT INTO `goose_db_version` VALUES (2,1,1,'2026-12-25 21:46:40');
INSERT INTO `goose_db_version` VALUES (3,2,1,'2026-12-25 21:46:40');
CREATE TABLE `goose_lock` (
  `lock_id` bigint NOT NULL,
  `locked` tinyint(1) NOT NULL DEFAULT '0',
  `locked_at` datetime(6) DEFAULT NULL,
  `locked_by` text,
  `lease_expires_at` datetime(6) DEFAULT NULL,
  `updated_at` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`lock_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO `goose_lock` VALUES (4097083626,0,NULL,NULL,NULL,'2026-12-25 21:46:40.809204');
CREATE TABLE `orders` (
  `voucher_id` bigint NOT NULL,
  `seq` bigint NOT NULL,
  `id` bigint NOT NULL,
  `user_id` varbinary(128) NOT NULL,
  `purchase_number` int NOT NULL,
  `request_id` varbinary(128) NOT NULL,
  `pay_value` bigint NOT NULL,
  `currency` varbinary(3) NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `pay_deadline` datetime(6) NOT NULL,
  `status` tinyint NOT NULL DEFAULT '1' COMMENT 'as OrderStatus: 1 unpaid, 2 paid, 3 redeemed, 4 cancelled, 5 refunding, 6 refunded',
  `owes_unit` tinyint(1) NOT NULL DEFAULT '0' COMMENT 'dead, and its unit is not known to be back on sale',
  `pay_type` tinyint NOT NULL DEFAULT '0',
  `payment_ref` varbinary(128) NOT NULL DEFAULT '',
  `redeem_code` varbinary(14) NOT NULL DEFAULT '',
  `redeem_request_id` varbinary(128) NOT NULL DEFAULT '',
  `cancel_reason` tinyint NOT NULL DEFAULT '0',
  `refund_requests` blob COMMENT 'a JSON array of request ids, oldest first',
  `refund_reason` varchar(500) NOT NULL DEFAULT '',
  `pay_time` datetime(6) DEFAULT NULL,
  `use_time` datetime(6) DEFAULT NULL,
  `cancel_time` datetime(6) DEFAULT NULL,
  `refund_time` datetime(6) DEFAULT NULL,
  `update_time` datetime(6) DEFAULT NULL COMMENT 'NULL until the first change',
  PRIMARY KEY (`voucher_id`,`seq`),
  UNIQUE KEY `by_id` (`id`),
  UNIQUE KEY `by_buyer` (`user_id`,`voucher_id`,`purchase_number`),
  KEY `by_time` (`create_time`),
  KEY `by_chore` (`owes_unit`,`status`,`pay_deadline`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO `orders` VALUES (1,1,133185222157008897,0x6162,1,0x7231,8000,0x434E59,'2026-12-25 21:46:41.624778','2026-12-25 22:01:41.624778',4,0,0,_binary '',_binary '',_binary '',2,NULL,'',NULL,NULL,'2026-12-25 21:46:41.683482',NULL,'2026-12-25 21:46:41.683482');
INSERT INTO `orders` VALUES (1,2,133185222157008898,0x6162,2,0x7232,8000,0x434E59,'2026-12-25 21:46:41.776202','2999-01-01 00:00:00.000000',1,0,0,_binary '',_binary '',_binary '',0,NULL,'',NULL,NULL,NULL,NULL,NULL);
INSERT INTO `orders` VALUES (1,3,133185222157008899,0x4162,1,0x7231,8000,0x434E59,'2026-12-25 21:46:41.921754','2026-12-25 22:01:41.921754',2,0,2,0x7061792D4162,0x3954324D2D4B3754362D58583254,_binary '',0,NULL,'','2026-12-25 21:46:42.020700',NULL,NULL,NULL,'2026-12-25 21:46:42.020700');
INSERT INTO `orders` VALUES (1,4,133185226451976196,0x616220,1,0x7231,8000,0x434E59,'2026-12-25 21:46:42.181058','2026-12-25 22:01:42.181058',3,0,2,0x7061792D616220,0x394A35592D514639522D48355835,0x74696C6C2D31,0,NULL,'','2026-12-25 21:46:42.248500','2026-12-25 21:46:42.401441',NULL,NULL,'2026-12-25 21:46:42.401441');
INSERT INTO `orders` VALUES (1,5,133185226451976197,0xE794A8E688B7,1,0x7231,8000,0x434E59,'2026-12-25 21:46:42.492607','2026-12-25 22:01:42.492607',5,0,2,0x7061792DE794A8E688B7,0x543537572D325057422D374D5834,_binary '',0,0x5B226631222C226632225D,'不想要了','2026-12-25 21:46:42.547373',NULL,NULL,NULL,'2026-12-25 21:46:42.838512');
INSERT INTO `orders` VALUES (1,6,133185226451976198,0x757365722D35,1,0x7231,8000,0x434E59,'2026-12-25 21:46:42.899656','2026-12-25 22:01:42.899656',6,0,2,0x7061792D757365722D35,0x56334D422D584538362D34455641,_binary '',0,0x5B226631225D,'不想要了','2026-12-25 21:46:42.956090',NULL,NULL,'2026-12-25 21:46:43.132628','2026-12-25 21:46:43.132628');
INSERT INTO `orders` VALUES (2,1,133185230746943495,0x757365722D36,1,0x7231,0,_binary '','2026-12-25 21:46:43.218940','2026-12-25 21:46:43.219940',4,0,0,_binary '',_binary '',_binary '',3,NULL,'',NULL,NULL,'2026-12-25 21:46:43.273703',NULL,'2026-12-25 21:46:43.273703');
CREATE TABLE `payments` (
  `payment_ref` varbinary(128) NOT NULL,
  `redeem_code` varbinary(14) NOT NULL,
  `order_id` bigint NOT NULL,
  PRIMARY KEY (`payment_ref`),
  UNIQUE KEY `by_code` (`redeem_code`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO `payments` VALUES (0x7061792D4162,0x3954324D2D4B3754362D58583254,133185222157008899);
INSERT INTO `payments` VALUES (0x7061792D616220,0x394A35592D514639522D48355835,133185226451976196);
INSERT INTO `payments` VALUES (0x7061792D757365722D35,0x56334D422D584538362D34455641,133185226451976198);
INSERT INTO `payments` VALUES (0x7061792DE794A8E688B7,0x543537572D325057422D374D5834,133185226451976197);
