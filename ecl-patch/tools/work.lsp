;;;; work.lsp - what the runtime was doing for a Lisp function, in the user's words
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; Of the frames below that function, the one with the strongest kind counts, and of equals the outermost. So a type check that
;;;; looks in a hash table is a type check, but what it allocates is allocation. What a definition allocates is part of it.

(in-package "GFCACHE")

(defstruct (work (:type list) (:constructor nil) (:copier nil))
  kind strength words
  remedy)                               ; or NIL. The signs follow.

;;; A sign is some whole words of a C function's name, or after = all of it, or with a dot the start of the name of its file or
;;; library. A frame has the first kind of which it has a sign.
(defparameter *kinds-of-work*
  '((:compiling 9 "compiling and loading" "Do it once, outside the loop. Use a closure in place of EVAL or COMPILE."
     "cmp.fas" "compiler.o." "si_make_lambda" "cl_macroexpand" "ecl_library")
    (:boxing 8 "boxes for floats" "Declare their types, and give their slots a :TYPE. Keep changing floats in a declared array."
     "make_double_float" "make_single_float" "make_long_float")
    (:allocation 7 "allocation" "Make fewer objects there. Use one again, or declare it DYNAMIC-EXTENT."
     "libgc." "GC" "blocks.c" "alloc_2.o." "alloc" "gfcache_allocate" "gfcache_malloc" "gfcache_refill" "ecl_cons" "cl_cons" "cl_acons"
     "=cl_list" "cl_listX" "ecl_list1" "grab_rest_args" "make_cclosure" "make_cfun" "make_closure")
    (:definition 8 "defining classes and methods" "Define them once, outside the loop."
     "load_defclass" "ensure_class" "install_gfcache_method" "install_method" "ensure_generic_function" "call_with_definition")
    (:miss 5 "dispatch caches that miss" "GFCACHE:REPORT lists the functions that miss most."
     "gfcache_miss" "slot_miss")
    (:construction 4 "the initialization protocol" "Set slots in place of REINITIALIZE-INSTANCE. For MAKE-INSTANCE, ask GFCACHE:EXPLAIN about the class."
     "run_protocol" "gfcache_pass_on" "gfcache_shared_initialize")
    (:tracing 4 "tracing" "UNTRACE it."
     "trace.c")
    (:calls 0 "calls" nil
     "site_read" "site_write" "write_slot")
    (:conditions 4 "conditions and restarts" "Keep signalling out of the loop: return a value in the common case."
     "conditions.c" "cl_error" "cl_cerror" "restart" "restarts")
    (:printing 4 "printing and FORMAT" "Write with WRITE-STRING and WRITE-CHAR, and bind *PRINT-PRETTY* to NIL."
     "format.c" "format.o." "format" "pprint.c" "print.c" "printing.c" "write_object" "write_ugly_object" "write_to_string"
     "princ" "prin1" "cl_print" "cl_pprint")
    (:reading 4 "the Lisp reader" "Read once and keep the result, or parse numbers with PARSE-INTEGER."
     "read_object" "read_from_string")
    (:type-check 4 "type checks" "Write the type as a constant, and define it before that code is compiled. Or check once, outside the loop."
     "typep" "subtypep" "predlib.c" "check_type" "type_of" "deftype" "upgraded" "question.c" "cl_coerce")
    (:slots 4 "slots by name or through their protocol" "Use an accessor or a constant name. GFCACHE:REPORT names any method of the slot protocol."
     "other_slot" "slot_value" "slot_boundp" "access.c" "slot_reader_entry" "slot_writer_entry")
    (:combination 4 "a method combination that runs as bytecodes" "Have its form call a global function in place of a closure or a local function."
     "interpreted_combination")
    (:streams 4 "input and output" "Move more in each call, with READ-SEQUENCE, WRITE-SEQUENCE or READ-LINE."
     "file.o." "characters.c" "string-streams.c" "streams.c" "stream" "read" "write" "peek_char" "unread_char" "listen" "terpri"
     "fresh_line" "output" "cl_open" "cl_close" "file")
    (:symbols 4 "symbols, packages and property lists" "Find each once, and keep it. A hash table or a slot is quicker than a long property list."
     "intern" "find_symbol" "find_class" "package" "gensym" "getf" "=ecl_get" "=cl_get" "sysprop" "putprop" "put_f" "remprop")
    (:hash-table 4 "hash tables" "Look each key up once. EQ and EQL tables are the quickest, and EQUAL reads all of a string or a list."
     "hash" "gethash" "sethash" "remhash" "clrhash" "maphash" "sxhash" "hash.o." "hashing.c" "tables.c" "table-walks.c" "table" "at_once")
    (:bignums 4 "bignums and ratios" "Keep integers within 64 bits, by a mask or a declaration. Use floats or FLOOR in place of ratios."
     "libgmp." "big" "ratio")
    (:arithmetic 7/2 "generic arithmetic" "Declare the types of the numbers."
     "libm." "numlib.c" "fix" "number" "plus" "minus" "times" "divide" "negate" "floor" "floor1" "floor2" "ceiling"
     "ceiling1" "ceiling2" "truncate" "truncate1" "truncate2" "round" "round1" "round2" "ash" "boole" "gcd" "expt" "sqrt" "abs" "sin" "cos"
     "log" "log1" "exp" "random" "float" "to_double" "cl_mod" "cl_rem" "cl_P" "cl_M" "cl_X" "cl_N" "cl_L" "cl_LE" "cl_G" "cl_GE" "cl_E"
     "cl_max" "cl_min" "gfcache_order")
    (:sequences 4 "lists, arrays and strings" "Declare the types of arrays. Use a hash table in place of a search, and a vector in place of NTH."
     "seqlib.c" "seq.c" "listlib.c" "arraylib.c" "list.o." "array.o." "string.o." "sequence.o." "mapfun.o." "sequences.c" "searches.c"
     "sorting.c" "lists.c" "strings.c" "duplicates.c" "aref" "aset" "array" "vector" "string" "stringE" "stringL" "stringLE" "stringG"
     "stringGE" "char" "copy_list" "copy_tree" "seq" "member" "memq" "memql" "assoc" "assq" "assql" "nth" "nthcdr" "length" "append" "nconc"
     "reverse" "nreverse" "subseq" "elt" "last" "butlast" "cl_find" "cl_position" "remove" "cl_delete" "cl_count" "reduce" "sort" "map"
     "cl_search" "replace" "cl_fill" "concatenate" "equal" "equalp" "cl_every" "cl_some" "subst" "substitute" "adjoin" "union" "parse_integer")
    (:locks 4 "locks and threads" "Take the lock less often, or give each thread its own data."
     "mp" "await.c")
    (:exits 4 "non-local exits" nil
     "sigsetjmp" "setjmp" "longjmp" "ecl_unwind" "frs" "cl_throw" "return_from" "cl_go")
    (:adapter 3 "calls of methods by a list of arguments" "GFCACHE:REPORT names the methods."
     "run_method_function" "call_adapter" "adapter_entry" "lisp_method_function")
    (:counting 2 "counting calls" nil
     "counting.c" "observer.c" "run_wrapper" "observe_class" "make_observed")
    (:instances 1 "making instances" nil
     "make.c" "fill.c" "plan.c" "make_instance" "gfcache_construct" "make_structure" "copy_structure")
    (:calls 0 "calls" nil
     "entry.c" "entry" "dispatch" "apply" "APPLY" "funcall" "frame" "parse_key" "keywords.c" "keyword" "site" "libgfcache." "record.c"
     "control.c" "pairs" "accessor" "bds" "symbol_value" "interpret" "interpreter.o." "fdefinition" "plt")))

(defparameter *own-code* '(:own 0 "its own code" nil))

(defun work-of (frame)
  (when (eq (frame-work frame) :unknown)
    (let* ((name (frame-name frame))
           (words (format nil "_~A_" (substitute #\_ #\. (if (parse-c-name name) (string-left-trim "LC0123456789" name) name)))))
      (flet ((has-p (sign)
               (cond ((find #\. sign) (or (starts-with-p sign (frame-unit frame)) (starts-with-p sign (frame-object frame))))
                     ((find #\= sign) (string= sign name :start1 1 :end2 (position #\. name)))
                     (t (search (concatenate 'string "_" sign "_") words)))))
        (setf (frame-work frame) (and (not (frame-foreign-p frame))
                                      (find-if #'(lambda (work) (some #'has-p (cddddr work))) *kinds-of-work*))))))
  (frame-work frame))

(defun kind-of-work (frames &aux (strongest nil))
  "FRAMES are the runtime's, innermost first. What has no kind goes by its own name."
  (dolist (frame frames)
    (let ((work (or (work-of frame)
                    (list :other (cond ((frame-foreign-p frame) 4) ((frame-lisp-name frame) 1/2) (t -1))
                          (cond ((frame-lisp-name frame) (prin1-to-string (frame-lisp-name frame)))
                                ((or (frame-foreign-p frame) (starts-with-p "libc." (frame-object frame)))
                                 (format nil "C code in ~A" (or (frame-object frame) "no file")))
                                (t "the rest of ECL"))
                          nil))))
      (when (or (null strongest) (>= (work-strength work) (work-strength strongest)))
        (setf strongest work))))
  (or strongest *own-code*))
