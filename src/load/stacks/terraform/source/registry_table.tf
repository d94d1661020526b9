# What the inputs of terraform-aws-modules/dynamodb-table/aws mean for a table. It stands in for the
# module when that is not installed. The module has one resource for each way of scaling, and the
# part below the line is repeated for each, so that addresses are the real ones.

variable "create_table" { default = true }
variable "name" { default = null }
variable "attributes" { default = [] }
variable "hash_key" { default = null }
variable "range_key" { default = null }
variable "billing_mode" { default = "PAY_PER_REQUEST" }
variable "read_capacity" { default = null }
variable "write_capacity" { default = null }
variable "on_demand_throughput" { default = {} }
variable "warm_throughput" { default = {} }
variable "global_secondary_indexes" { default = [] }
variable "local_secondary_indexes" { default = [] }
variable "replica_regions" { default = [] }
variable "region" { default = null }
variable "import_table" { default = {} }
variable "stream_enabled" { default = false }
variable "stream_view_type" { default = null }
variable "resource_policy" { default = null }
variable "table_class" { default = null }
variable "ttl_enabled" { default = false }
variable "ttl_attribute_name" { default = "" }
variable "deletion_protection_enabled" { default = null }
variable "restore_date_time" { default = null }
variable "restore_source_name" { default = null }
variable "restore_source_table_arn" { default = null }
variable "restore_to_latest_time" { default = null }
variable "autoscaling_enabled" { default = false }
variable "autoscaling_read" { default = {} }
variable "autoscaling_write" { default = {} }
variable "autoscaling_indexes" { default = {} }
variable "ignore_changes_global_secondary_index" { default = false }

locals {
  scaled   = var.ignore_changes_global_secondary_index ? "autoscaled_gsi_ignore" : "autoscaled"
  resource = var.autoscaling_enabled ? local.scaled : "this"
  table = try(
    aws_dynamodb_table.this[0],
    aws_dynamodb_table.autoscaled[0],
    aws_dynamodb_table.autoscaled_gsi_ignore[0],
    { id = "", arn = "", stream_arn = "" },
  )
  targets = concat(
    [for it in [var.autoscaling_read] : ["", "table:Read", var.read_capacity, it.max_capacity] if length(it) > 0],
    [for it in [var.autoscaling_write] : ["", "table:Write", var.write_capacity, it.max_capacity] if length(it) > 0],
    [for name, it in var.autoscaling_indexes : ["/index/${name}", "index:Read", try(it.read_min_capacity, null), it.read_max_capacity]],
    [for name, it in var.autoscaling_indexes : ["/index/${name}", "index:Write", try(it.write_min_capacity, null), it.write_max_capacity]],
  )
}

output "dynamodb_table_id" { value = local.table.id }
output "dynamodb_table_arn" { value = local.table.arn }
output "dynamodb_table_stream_arn" { value = local.table.stream_arn }

resource "aws_appautoscaling_target" "each" {
  count              = var.autoscaling_enabled ? length(local.targets) : 0
  resource_id        = "table/${local.table.id}${local.targets[count.index][0]}"
  scalable_dimension = "dynamodb:${local.targets[count.index][1]}CapacityUnits"
  min_capacity       = local.targets[count.index][2]
  max_capacity       = local.targets[count.index][3]
}

resource "aws_dynamodb_resource_policy" "this" {
  count        = var.resource_policy == null ? 0 : 1
  resource_arn = local.table.arn
}

# ----
resource "aws_dynamodb_table" "RESOURCE" {
  # Where the way of scaling is unknown, the table counts once.
  count = var.create_table && known_or(local.resource, "this") == "RESOURCE" ? 1 : 0

  name                        = var.name
  attribute                   = var.attributes
  hash_key                    = var.hash_key
  range_key                   = var.range_key
  billing_mode                = var.billing_mode
  read_capacity               = var.read_capacity
  write_capacity              = var.write_capacity
  global_secondary_index      = [for it in var.global_secondary_indexes : it]
  local_secondary_index       = [for it in var.local_secondary_indexes : it]
  replica                     = var.replica_regions
  region                      = var.region
  stream_enabled              = var.stream_enabled
  stream_view_type            = var.stream_view_type
  table_class                 = var.table_class
  ttl                         = { enabled = var.ttl_enabled, attribute_name = var.ttl_attribute_name }
  deletion_protection_enabled = var.deletion_protection_enabled
  restore_date_time           = var.restore_date_time
  restore_source_name         = var.restore_source_name
  restore_source_table_arn    = var.restore_source_table_arn
  restore_to_latest_time      = var.restore_to_latest_time

  # The resource that ignores its indexes takes none of these.
  on_demand_throughput = "IGNORED" == "" ? var.on_demand_throughput : null
  warm_throughput      = "IGNORED" == "" ? var.warm_throughput : null
  import_table         = [for it in [var.import_table] : { s3_bucket_source = { bucket = it.bucket } } if "IGNORED" == "" && length(it) > 0]

  lifecycle {
    ignore_changes = [IGNORED]
  }
}
