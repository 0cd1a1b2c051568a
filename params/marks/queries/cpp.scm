(comment) @comment
[(number_literal) (true) (false) (string_literal)] @literal
(binary_expression) @operation
(parenthesized_expression) @wrapper
(initializer_list) @table
(argument_list) @call
(compound_statement) @block

(init_declarator declarator: (_) @target) @binding
(field_declaration declarator: (_) @target) @binding
(enumerator name: (_) @target) @binding
(assignment_expression left: (_) @target) @binding @assignment
(initializer_pair designator: (_) @target) @binding
(preproc_def name: (_) @target value: (_) @body) @macro
(preproc_function_def name: (_) @target value: (_) @body) @macro

[(declaration) (field_declaration) (parameter_declaration)] @declaration
(type_definition type: (_) @body declarator: (_) @target) @alias
(preproc_def name: (_) @target value: (_) @body) @alias
[(function_declarator) (function_definition) (struct_specifier)] @scope

[(array_declarator) (attribute_specifier) (bitfield_clause) (preproc_call)] @fixed
(case_statement value: (_) @fixed)
(subscript_designator) @fixed
(subscript_argument_list (number_literal) @fixed)
(template_argument_list) @fixed

(field_initializer_list) @table
(field_initializer . (_) @target) @binding
(optional_parameter_declaration declarator: (_) @target) @binding @declaration
(alias_declaration name: (_) @target type: (_) @body) @alias
[(class_specifier) (namespace_definition)] @scope
