" udev and polkit keep their own .rules files in rules.d folders.
autocmd BufNewFile,BufRead *.rules if expand('<afile>:p:h:t') !=# 'rules.d' | setlocal filetype=gicombine | endif
