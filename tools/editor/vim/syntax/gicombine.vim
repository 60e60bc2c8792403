if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'gicombine'

syntax keyword gicombineItem rule group combiner pattern fn opcode include extern builtin native required
syntax keyword gicombineKeyword match where let case apply replace with erase for in if ensures prove unproved
syntax keyword gicombineKeyword flags memory requires commutes effects loads stores intrinsic poison traps
syntax keyword gicombineModifier ordered one_use out
syntax keyword gicombineBoolean true false
syntax keyword gicombineType bool int const type pred text reg float
syntax match gicombineFunction /\<\l\w*\ze(/
syntax match gicombineType /\<[sp]\d\+\>/
syntax match gicombineOpcode /\<\u[A-Z0-9_]\+\>/
syntax match gicombineNumber /\<\d\w*\%(\.\d\+\%(e-\=\d\+\)\=\)\=/
syntax match gicombineRegister /\$\w\+/
syntax match gicombineConstant /#\%(-\=\w\+\%(\.\d\+\)\=\)\=/
syntax match gicombineString /"[^"]*"/
syntax match gicombineComment "//.*" contains=@Spell
syntax match gicombineDoc "///.*" contains=@Spell
syntax region gicombineComment start="/\*" end="\*/" contains=@Spell

highlight default link gicombineItem Structure
highlight default link gicombineKeyword Keyword
highlight default link gicombineModifier StorageClass
highlight default link gicombineBoolean Boolean
highlight default link gicombineType Type
highlight default link gicombineFunction Function
highlight default link gicombineOpcode Macro
highlight default link gicombineNumber Number
highlight default link gicombineRegister Identifier
highlight default link gicombineConstant Constant
highlight default link gicombineString String
highlight default link gicombineComment Comment
highlight default link gicombineDoc SpecialComment
