(comment) @comment
[(int_literal) (float_literal) (true) (false) (interpreted_string_literal)] @literal
(binary_expression) @operation
[(parenthesized_expression) (composite_literal) (literal_element)] @wrapper
[(literal_value) (expression_list)] @table
(argument_list) @call
(block) @block

(const_spec . (identifier) @target) @binding
(var_spec . (identifier) @target) @binding
(short_var_declaration left: (_) @target) @binding
(assignment_statement left: (_) @target) @binding @assignment
(keyed_element key: (_) @target) @binding
(expression_list) @targets

[(const_spec) (var_spec) (field_declaration) (parameter_declaration)] @declaration
(type_spec name: (_) @target type: (type_identifier) @body) @alias
(type_alias name: (_) @target type: (_) @body) @alias
[(function_declaration) (method_declaration)] @scope

[(array_type) (type_arguments)] @fixed
(index_expression index: (int_literal) @fixed)
