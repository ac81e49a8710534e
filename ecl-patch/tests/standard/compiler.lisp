;;;; What the standard asks of compiled code, where ECL's own compiler gives something else.

(in-package #:traps)

(defcase statements-between-tags-all-run
  (in-compiled-file
   (defun %walk (&aux (again nil))
     (block out
       (tagbody
        first (if again (go first))
          (note 1)
          (when again (note :never))
          (note 2)
        second (when again (go second))
        third (return-from out :end)))))
  (always (noting (funcall '%walk)) (:end 1 2)))

(defcase member-types-with-a-common-start-stay-apart
  (in-compiled-file
   (defun %narrow (x) (declare (type (member :n) x)) (if (typep x '(member :n :s)) :in :out))
   (defun %wide (x) (declare (type (member :n :s) x)) (if (typep x '(member :n)) :in :out))
   (defun %flag (x) (declare (type (member t) x)) (if x :yes :no))
   (defun %flag-or-nil (x) (declare (type (member t nil) x)) (if x :yes :no))
   (defun %wider (x) (declare (optimize (safety 3))) (let ((y x)) (declare (type (member :n :s :e) y)) (list y)))
   (defun %checked (x)
     (declare (optimize (safety 3)) (type (member :n :s :e) x))
     (let ((y x)) (declare (type (member :n :s) y)) (list y))))
  (always (list (funcall '%narrow :n) (funcall '%wide :n) (funcall '%wide :s)) (:in :in :out))
  (always (list (funcall '%flag t) (funcall '%flag-or-nil nil) (funcall '%wider :e)) (:yes :no (:e)))
  (always (signals type-error (funcall '%checked :e)) t))

(defcase base-char-test-of-a-declared-character
  (defparameter %f (at-each-policy (c) (declare (character c)) (if (typep c 'base-char) :base :extended)))
  (defparameter %g (at-each-policy (s) (declare (simple-string s)) (typecase (schar s 0) (base-char :base) (t :extended))))
  (always (loop for c across "abcd" collect (agreed %f c)) (:base :base :base :base))
  (always (loop for code from 1000 to 1003 collect (agreed %f (code-char code))) (:extended :extended :extended :extended))
  (always (list (agreed %g "a") (agreed %g (string (code-char 1002)))) (:base :extended)))

(defcase typecase-tells-complex-formats-apart
  (defparameter %f (at-each-policy (z)
                     (typecase z ((complex single-float) :single) ((complex double-float) :double)
                       ((complex rational) :exact) (double-float :real) (t :other))))
  (always (loop for z in '(#c(1f0 2f0) #c(1d0 2d0) #c(1 2) #c(1/2 3) 1d0 1) collect (agreed %f z))
          (:single :double :exact :exact :real :other)))

;; 3.1.2.1.2.3
(defcase byte-operations-run-their-arguments-in-order
  (defparameter %f (at-each-policy ()
                     (list (noting (dpb (note 1) (byte (note 2) (note 3)) (note 4)))
                           (noting (deposit-field (note 8) (byte (note 2) (note 3)) (note 4)))
                           (noting (ldb (byte (note 2) (note 1)) (note 6)))
                           (noting (ldb-test (byte (note 2) (note 3)) (note 6)))
                           (noting (mask-field (byte (note 2) (note 1)) (note 7))))))
  (defparameter %g (at-each-policy (n) (declare (fixnum n)) (dpb n (byte 4 4) (incf n))))
  (always (agreed %f) ((12 1 2 3 4) (12 8 2 3 4) (3 2 1 6) (nil 2 3 6) (6 2 1 7)))
  (always (agreed %g 1) 18))

;; 3.4.1.4
(defcase keyword-known-only-at-run-time
  (once (in-compiled-file
         (declaim (inline %f))
         (defun %f (&key (a :no-a) (b :no-b b-p)) (list a b b-p))
         (defun %call (key) (%f key 1 :b 2))
         (defun %lax (flag) (%f :allow-other-keys flag (opaque :c) 1))
         (defun %fill (flag) (coerce (make-array 2 (if flag :initial-element :initial-contents) '(1 2)) 'list)))
        nil)
  (always (list (funcall '%call :a) (funcall '%call :b)) ((1 2 t) (:no-a 1 t)))
  (always (list (funcall '%lax t) (signals program-error (funcall '%lax nil))) ((:no-a :no-b nil) t))
  (always (list (funcall '%fill t) (funcall '%fill nil)) (((1 2) (1 2)) (1 2))))

;; 3.2.4.2.2
(defcase literal-strings-keep-their-element-type
  (in-compiled-file
   (defmacro %strings ()
     `'(,(make-string 3 :element-type 'base-char :initial-element #\x)
        ,(make-string 3 :element-type 'character :initial-element #\y)))
   (defun %kinds () (mapcar (lambda (s) (if (typep s 'base-string) :base :full)) (%strings))))
  (always (funcall '%kinds) (:base :full)))

(defcase float-constants-survive-compilation
  (in-compiled-file
   (defmacro %powers () `',(loop for n from -1000 to 1000 collect (scale-float 1d0 n)))
   (defun %all () (%powers)))
  (once (loop for n from -1000 for x in (%all) count (/= x (scale-float 1d0 n))) 0))

;; COMPILE allows macros and symbol macros around the function
(defcase compile-keeps-the-macros-around-a-function
  (eval '(macrolet ((%twice (x) `(* 2 ,x)))
          (symbol-macrolet ((%base 100))
            (defun %f (n) (+ %base (%twice n))))))
  (always (funcall '%f 1) 102)
  (let ((*standard-output* (make-broadcast-stream)) (*error-output* (make-broadcast-stream))) (compile '%f))
  (always (funcall '%f 1) 102))

(defun quietly (function &rest arguments)
  (let ((*standard-output* (make-broadcast-stream)) (*error-output* (make-broadcast-stream)))
    (apply function arguments)))

(defcase member-types-go-by-identity
  (defparameter %a (list 1))
  (defparameter %b (list 1))
  (once (funcall (quietly #'compile nil `(lambda (x y)
                                           (declare (type (member ,%a) x) (type (member ,%b) y))
                                           (list (and (typep x '(member ,%a)) t) (and (typep y '(member ,%a)) t))))
                 %a %b)
        (t nil)))

(defcase typep-evaluates-its-object-once
  (defparameter %f (at-each-policy ()
                     (noting (list (typep (note 1) t) (typep (note 2) nil) (typep (note #c(1 2)) '(complex integer))))))
  (always (agreed %f) ((t nil t) 1 2 #c(1 2))))

(defcase lone-operand-gives-one-number
  (defparameter %f (at-each-policy () (list (multiple-value-list (+ (floor 7 (opaque 2)))) (multiple-value-list (ash (floor 7 (opaque 2)) 0)))))
  (always (agreed %f) ((3) (3)))
  (always (signals type-error (* (opaque 'x))) t))

(defcase inlined-functions-do-what-the-functions-do
  (defparameter %chars (at-each-policy (s c)
                         (declare (type (array character (*)) s) (character c))
                         (list (char-code (setf (char s 0) c)) (char-code (setf (schar s 0) (opaque c)))
                               (char-code (char-upcase (the base-char (code-char (opaque 255))))))))
  (always (agreed %chars (make-string 1) (code-char 1000)) (1000 1000 376))
  (always (agreed (at-each-policy () (eq (copy-readtable nil nil) (copy-readtable nil nil)))) nil)
  (always (agreed (at-each-policy (i n) (declare (type (integer 0 20) i) (fixnum n)) (logbitp (1+ i) (logior n 0))) 1 4) t))

(defcase calls-for-effect-are-made
  (defparameter %f (at-each-policy (&aux (bits (copy-seq #*1100)) (stream (make-string-output-stream)))
                     (bit-and bits #*1010 t)
                     (write-string "gone" stream)
                     (get-output-stream-string stream)
                     (noting (progn (find 1 (opaque #(2)) :key #'note) (search (opaque '(3)) '(4) :test (lambda (a b) (note a) b))
                                    (list bits (get-output-stream-string stream))))))
  (always (agreed %f) ((#*1000 "") 2 3)))

(defcase functions-may-return-nil
  (defparameter %f (at-each-policy (x)
                     (mapcar (lambda (value) (if value :some :none))
                             (list (typep (digit-char (opaque 12)) 'character) (functionp (macro-function x))
                                   (let ((n (parse-integer "x" :junk-allowed t))) (integerp n))
                                   (let ((f (compiler-macro-function x))) (functionp f))
                                   (let ((r (find-restart x))) (typep r 'restart))
                                   (let ((end (mapcan #'identity (opaque '(a))))) (listp end))))))
  (always (agreed %f '%nothing) (:none :none :none :none :none :none)))

(defcase parameters-and-their-defaults
  (in-compiled-file
   (declaim (ftype (function (&optional fixnum &key (:k fixnum)) t) %proclaimed))
   (defun %proclaimed (&optional o &key (k :none)) (list o k))
   (defun %declared (&key k) (declare (type (or null fixnum) k)) k))
  (always (list (funcall '%proclaimed) (funcall '%proclaimed 1 :k 2)) ((nil :none) (1 2)))
  (always (signals type-error (funcall '%declared :k "x")) t)
  (always (signals program-error (destructuring-bind (&key a) (opaque '(nil 1)) a)) t))

(defcase local-function-takes-many-arguments
  (in-compiled-file
   (defmacro %call (name) `(,name ,@(loop for i below 70 collect i)))
   (defun %f (x) (flet ((sum (&rest all) (apply #'+ x all))) (%call sum))))
  (always (funcall '%f 1) 2416))

(defcase symbol-macro-stays-at-top-level
  (in-compiled-file
   (define-symbol-macro %define (defmacro %seven () 7))
   (progn %define)
   (defun %f () (%seven)))
  (once (funcall '%f) 7))

(defcase unboxed-float-constants-are-exact
  (in-compiled-file
   (defmacro %each (type) `(list ,@(loop for x in (%samples type) collect `(let ((y ,x)) (declare (,type y)) (if flag y (- y))))))
   (eval-when (:compile-toplevel :load-toplevel)
     (defun %samples (type)
       (loop for n from -120 to 120 by 8
             append (loop for m in '(1 11/10 1/3) collect (scale-float (coerce m type) n)))))
   (defun %all (flag) (declare (optimize (safety 0))) (list (%each single-float) (%each double-float) (%each long-float))))
  (once (equal (funcall '%all t) (mapcar '%samples '(single-float double-float long-float))) t))

(defcase strings-of-two-types-are-not-coalesced
  (in-compiled-file
   (defmacro %text (type) (make-string 2 :element-type type :initial-element #\x))
   (defun %f () (list (%text base-char) (%text character))))
  (once (mapcar #'array-element-type (funcall '%f)) (base-char character)))

(defcase compiled-closure-shares-its-environment
  (eval '(let ((count 0))
          (labels ((even-p (n) (or (zerop n) (odd-p (1- n))))
                   (odd-p (n) (and (plusp n) (even-p (1- n)))))
            (defun %bump () (even-p (incf count)))
            (defun %count () count))))
  (quietly #'compile '%bump)
  (once (list (funcall '%bump) (funcall '%bump) (funcall '%count)) (nil t 2)))

(defcase compiled-local-function-has-its-macros
  (defun %compiled (operator)
    (quietly #'compile nil (eval `(macrolet ((six () 6))
                                    (symbol-macrolet ((seven 7))
                                      (,operator ((product () (* (six) seven))) #'product))))))
  (once (list (funcall (%compiled 'flet)) (funcall (%compiled 'labels))) (42 42))
  (once (eval '(macrolet ((less (n) `(1- ,n)))
                (labels ((even-p (n) (or (zerop n) (odd-p (less n))))
                         (odd-p (n) (and (plusp n) (even-p (less n)))))
                  (list (even-p 6) (even-p 7)))))
        (t nil)))

(defcase bytecodes-take-odd-forms
  (once (eval `(funcall ',#'list 1)) (1))
  (once (signals error (eval '(let 5 1))) t))

(defcase safe-arithmetic-evaluates-all-arguments-first
  (once (noting (signals type-error (funcall (lambda (x) (declare (optimize (safety 3))) (+ x 1 (note 2))) (opaque 'a)))) (t 2)))

(defcase bad-access-says-what-was-wrong
  (defun %datum (function &rest arguments)
    (handler-case (apply function arguments) (type-error (error) (type-error-datum error))))
  (once (list (%datum (lambda (v i) (aref v i)) #(1 2) 2) (%datum (lambda (v i) (aref v i)) #(1 2) -1) (%datum (lambda (v i) (aref v i)) 'a 0)
              (%datum (lambda (v i) (aref v 0 i)) #2a((1 2)) 5) (%datum (lambda (v i) (char v i)) "ab" 'b)
              (%datum (lambda (v i) (svref v i)) 'c 0) (%datum (lambda (v i) (elt v i)) (make-array 3 :fill-pointer 1) 1))
        (2 -1 a 5 b c 1)))

(defcase binding-keeps-both-values-of-a-division
  (defvar %x 0)
  (once (agreed (at-each-policy (a b) (multiple-value-call #'list (let ((%x a)) (round %x b)) (let ((%x a)) (floor a b)) (let ((%x a)) %x)))
                (expt 2 70) (1- (expt 2 69)))
        (2 2 2 2 #.(expt 2 70))))

(defcase progv-binds-for-just-its-body
  (in-compiled-file
   (defvar %v :outer)
   (defun %by-go () (tagbody (progv '(%v) '(:inner) (go out)) out) %v)
   (defun %among-others () (let ((%v 1)) (tagbody (let ((%v 2)) (progv '(%v) '(3) (let ((%v 4)) (go out)))) out) %v))
   (defun %in-a-loop () (dotimes (i 3 %v) (progv '(%v) '(:inner) (go next)) next))
   (defun %as-a-test (x) (if (progv '(%v) '(:inner) x) %v (list %v)))
   (defun %in-or (x) (when (or (progv '(%v) '(:inner) x) %v) %v))
   (defun %calls-itself (n) (if (zerop n) %v (progv '(%v) (list n) (%calls-itself (1- n))))))
  (always (list (funcall '%by-go) (funcall '%among-others) (funcall '%in-a-loop)) (:outer 1 :outer))
  (always (list (funcall '%as-a-test t) (funcall '%as-a-test nil) (funcall '%in-or t) (funcall '%in-or nil)) (:outer (:outer) :outer :outer))
  (always (list (funcall '%calls-itself 3) (symbol-value '%v)) (1 :outer)))
