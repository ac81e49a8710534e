;;;; What programs and FASLs of a release rely on. A release may add to this file, and never
;;;; changes or removes a check.

(in-package #:traps)

(defcase exported-symbols
  (once (and (member :gfcache *features*) t) t)
  (once (set-difference '("CLEAR" "COLLECTION-SPACING-P" "EXPLAIN" "REPORT" "STATISTICS" "WITH-PROFILE")
                        (loop for s being the external-symbols of "GFCACHE" when (fboundp s) collect (symbol-name s))
                        :test #'string=)
        ())
  (once (and (fboundp (list 'setf (find-symbol "COLLECTION-SPACING-P" "GFCACHE"))) t) t)
  (once (set-difference '(:entry-point :keys :entries :capacity :max-capacity :bytes :misses :invalidations
                          :evictions :max-probe-depth :mean-probe-depth :slow-reasons)
                        (gfcache:statistics 'print-object))
        ()))

;; What DEFGENERIC and DEFMETHOD expand into, with each kind of method function.
(defcase expansions-in-compiled-files
  (clos::gfcache-call-with-definition nil (lambda () (ensure-generic-function '%f :lambda-list '(x))))
  (defun %install (class kind function)
    (clos::install-gfcache-method '%f '() (list class) '(x) kind function :documentation "Text."))
  (%install t 0 (lambda (x) (list x)))
  (%install 'number 1 (lambda (next next-p) (lambda (x) (cons next-p (funcall next x)))))
  (%install 'real 2 (lambda (next next-p) next-p (lambda (frame x) (cons x (apply next frame)))))
  (%install 'rational 3 (lambda (x) x (cons :special (funcall (first clos::*next-methods*)
                                                              (symbol-value 'clos::.combined-method-args.)
                                                              (rest clos::*next-methods*)))))
  (%install 'integer nil (lambda (arguments next)
                           (funcall (clos::gfcache-method-function
                                     1 (lambda (next next-p) next-p (lambda (x) (cons :user (funcall next x)))))
                                    arguments next)))
  (always (%f 7) (:user :special 7 t 7)))

;; What a DEFGENERIC with methods expands into, from format 3 on.
(defcase expansion-of-a-generic-function
  (once (eq (clos::gfcache-define-function (lambda () (ensure-generic-function '%f :lambda-list '(x)))) (fdefinition '%f)) t))

;; What a safe method expands into.
(defcase expansions-of-safe-methods
  (defun %install (class kind function)
    (clos::install-gfcache-method '%f '() (list class) '(x &key a) kind function :gfcache-safe-p t))
  (%install t 0 (lambda (x &key a &allow-other-keys) (list x a)))
  (%install 'integer 5 (lambda (next gf)
                         (lambda (frame x &key a &allow-other-keys)
                           (apply next (clos::gfcache-checked-arguments gf frame (list a :a x))))))
  (always (%f 1 :a 2) (2 1))
  (always (list (signals error (%f 1 :a 's)) (signals program-error (%f 1 :a 2 :b 3))) (t t)))

;; What WITH-PROFILE expands into, and the compiler's note on a method's boxes.
(defcase expansions-of-the-tools
  (clos::install-gfcache-method '%f '() '(t) '(x) 0 #'list :gfcache-boxes #b1000010)
  (once (funcall (find-symbol "CALL-WITH-PROFILE" "GFCACHE") (lambda () (%f 1)) :count 1 :stream nil) (1))
  (once (and (search "DEBUG 3" (with-output-to-string (stream) (gfcache:explain '%f stream))) t) t))
