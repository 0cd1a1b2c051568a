(comment) @comment
[(integer_literal) (real_literal) (boolean_literal) (string_literal)] @literal
(binary_expression) @operation
[(parenthesized_expression) (array_creation_expression) (implicit_array_creation_expression)] @wrapper
[(collection_element) (expression_element)] @wrapper
[(initializer_expression) (collection_expression) (tuple_expression)] @table
(argument_list) @call
[(block) (switch_body)] @block

(variable_declarator name: (_) @target) @binding @declaration
(property_declaration name: (_) @target) @binding @declaration
(parameter name: (_) @target) @binding
(assignment_expression left: (_) @target) @binding @assignment

(using_directive name: (_) @target (_) @body) @alias
[(class_declaration) (struct_declaration) (method_declaration) (namespace_declaration)] @scope

[(array_rank_specifier) (array_type) (attribute_list) (constant_pattern)] @fixed
(bracketed_argument_list (argument (integer_literal) @fixed))
