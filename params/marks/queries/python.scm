(comment) @comment
[(integer) (float) (true) (false) (string)] @literal
[(binary_operator) (comparison_operator)] @operation
(parenthesized_expression) @wrapper
[(list) (tuple) (expression_list)] @table
(list) @untyped_list
(argument_list) @call
(block) @block

(assignment left: (_) @target) @binding @assignment
(augmented_assignment left: (_) @target) @binding @assignment
(default_parameter name: (_) @target) @binding
(typed_default_parameter name: (_) @target) @binding
(keyword_argument name: (_) @target) @binding
(pair key: (_) @target) @binding
[(pattern_list) (tuple_pattern)] @targets

[(class_definition) (function_definition)] @scope

(case_pattern) @fixed
(subscript subscript: [(integer) (string) (unary_operator argument: (integer))] @fixed)
