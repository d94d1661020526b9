mod cloudformation;
mod equivalence;
mod serverless;
mod terraform;
mod terraform_exports;
mod terraform_expressions;
