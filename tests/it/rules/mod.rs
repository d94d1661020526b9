//! Each rule on either side of its threshold. Expected figures are worked out from DynamoDB's rules.

mod advice;
mod excess_indexes;
mod fat_partition;
mod gsi_read_then_write;
mod indexes;
mod invalid_table;
mod lsi_collection_limit;
mod mutable_primary_key;
mod oversized_projection;
mod refuted;
mod requests;
mod savings;
