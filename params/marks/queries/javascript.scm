(comment) @comment
[(number) (true) (false) (string)] @literal
(binary_expression) @operation
(parenthesized_expression) @wrapper
(array) @table @untyped_list
(arguments) @call
[(statement_block) (class_body)] @block

(variable_declarator name: (_) @target) @binding
(assignment_expression left: (_) @target) @binding @assignment
(augmented_assignment_expression left: (_) @target) @binding @assignment
(assignment_pattern left: (_) @target) @binding @assignment
(field_definition property: (_) @target) @binding
(pair key: (_) @target) @binding

[(class_body) (class_declaration) (function_declaration) (function_expression) (method_definition)] @scope

(switch_case value: (_) @fixed)
(subscript_expression index: [(number) (string)] @fixed)
