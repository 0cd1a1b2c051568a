[(line_comment) (block_comment)] @comment
[(decimal_integer_literal) (hex_integer_literal) (octal_integer_literal) (binary_integer_literal)] @literal
[(decimal_floating_point_literal) (true) (false) (string_literal)] @literal
(binary_expression) @operation
[(parenthesized_expression) (array_creation_expression)] @wrapper
(array_initializer) @table
(argument_list) @call
[(block) (class_body) (switch_block)] @block

(variable_declarator name: (_) @target) @binding
(assignment_expression left: (_) @target) @binding @assignment

[(field_declaration) (constant_declaration) (local_variable_declaration)] @declaration
[(class_body) (class_declaration) (method_declaration) (method_invocation)] @scope

[(annotation) (array_type) (dimensions_expr) (switch_label) (type_arguments)] @fixed
(array_access index: (decimal_integer_literal) @fixed)
