[(line_comment) (block_comment)] @comment
[(integer_literal) (float_literal) (boolean_literal) (string_literal)] @literal
(binary_expression) @operation
(parenthesized_expression) @wrapper
[(array_expression) (tuple_expression) (field_initializer_list) (token_tree)] @table
(arguments) @call
[(block) (match_block)] @block

(const_item name: (_) @target) @binding
(static_item name: (_) @target) @binding
(let_declaration pattern: (_) @target) @binding
(field_initializer field: (_) @target) @binding
(assignment_expression left: (_) @target) @binding @assignment
(compound_assignment_expr left: (_) @target) @binding
(tuple_pattern) @targets

[(const_item) (static_item) (field_declaration)] @declaration
(type_item name: (_) @target type: (_) @body) @alias
[(function_item) (struct_item) (struct_expression)] @scope
(impl_item) @scope @named_by_type

[(array_type) (attribute_item) (match_pattern) (type_arguments)] @fixed
(array_expression length: (_) @fixed)
(index_expression . (_) (integer_literal) @fixed)
(field_expression field: (integer_literal) @fixed)
