-- The accounts that the group itself needs. Put a password, in quotes, in place of each variable.

-- A member that joins fetches what it lacks from another.
CREATE USER recovery IDENTIFIED BY $RECOVERY_PASSWORD REQUIRE SSL;
GRANT REPLICATION SLAVE, CONNECTION_ADMIN ON *.* TO recovery;
CHANGE REPLICATION SOURCE TO SOURCE_USER = 'recovery', SOURCE_PASSWORD = $RECOVERY_PASSWORD FOR CHANNEL 'group_replication_recovery';

-- The proxy asks each member whether it is the primary.
CREATE USER haproxy IDENTIFIED BY $CHECK_PASSWORD;
GRANT SELECT ON performance_schema.replication_group_members TO haproxy;
