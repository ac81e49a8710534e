;;;; An object leaves the heap only where nothing can tell, and nothing keeps one of the stack beyond its extent.

(in-package #:traps)

(define-stack-probes)

(defvar *kept*)

(defun keep (object)
  "Whether OBJECT may be kept."
  (not (reaches-stack-p (setq *kept* object))))

(defcase rest-list-that-may-escape-outlives-its-function
  (once (load-compiled '((defvar %kept)
                         (defun %spread (f &rest more) (apply f 0 more))
                         (defun %keyed (f &rest more &key a &allow-other-keys) (apply f a more))
                         (defun %not-last (&rest more) (apply #'list more '()))
                         (defun %later (&rest more) (lambda () (apply #'list more)))
                         (defun %copied (&rest more) (let ((other more)) (setf %kept other) (apply #'list other)))
                         (defun %local (&rest more) (flet ((%apply (f list) f list)) (%apply #'list more)))
                         (defun %returned (&rest more) (apply #'list more) more)))
        ())
  (defun %after-others (value) (%spread #'list :x :x :x :x) (%keyed #'list :x :x) (collect-garbage) value)
  (once (mapcar #'%after-others (list (%spread #'list 1 2) (%keyed #'list :b 1 :a 2) (%not-last 1 2) (%local 1 2) (%returned 1 2)
                                      (%spread (lambda (&rest all) all) 1) (progn (%copied 1 2) (symbol-value '%kept))))
        ((0 1 2) (2 :b 1 :a 2) ((1 2)) (1 2) (1 2) (0 1) (1 2)))
  (once (funcall (%after-others (%later 1 2))) (1 2))
  (once (loop for count in '(0 4 5 10 11 12 16 17 62 63 64 70 1000)
              for list = (loop for i below count collect i)
              always (equal (apply #'%spread #'list list) (cons 0 list)))
        t)
  (once (list (signals program-error (%keyed #'list :a)) (signals error (apply #'list 1 '(2 . 3)))
              (signals program-error (apply #'cons 1 '(2 3))))
        (t t t)))

(defcase tail-of-a-rest-list-is-the-list
  (in-compiled-file
    (defun %tail (&rest more) (keep (cdr more)))
    (defun %popped (&rest more) (pop more) (keep more))
    (defun %member (&rest more) (keep (member 2 more)))
    (defun %appended (&rest more) (keep (append '(0) more)))
    (defun %either (&rest more) (keep (or more 1)))
    (defun %by-block (&rest more) (keep (block nil (dolist (x more) (when (eql x 2) (return more))))))
    (defun %default (&rest more) (keep (getf '() :a more)))
    (defun %item (&rest more) (find more '(1) :test (lambda (list x) (declare (ignore x)) (return-from %item (keep list)))))
    (defun %first-value (&rest more) (keep (reduce #'list '() :initial-value more)))
    (defun %outer (&aux saved) (flet ((%save (&rest more) (setq saved more) nil)) (%save 1 2) (later nil) (length saved)))
    (defun %special (&rest more) (let ((*kept* more)) (keep *kept*))))
  (once (loop for f in '(%tail %popped %member %appended %either %by-block %default %item %first-value %special) collect (funcall f 1 2 3))
        (t t t t t t t t t t))
  (once (%outer) 2))

(defcase closure-that-may-escape-is-in-the-heap
  (in-compiled-file
    (defun %passed (x) (keep (lambda () x)))
    (defun %inner (x) (mapc (lambda (y) (return-from %inner (keep (lambda () (list x y))))) '(1)))
    (defun %wrapped (x) (let ((f (lambda () x))) (keep (lambda () (funcall f)))))
    (defun %called (x) (let ((f (lambda () x))) (flet ((%call () (funcall f))) (keep (lambda () (%call))))))
    (defun %taken (x) (flet ((%take (f) (keep f))) (%take (lambda () x))))
    (defun %beside (x) (let ((y (list x))) (find-if (lambda (z) (eq z x)) y) (keep (lambda () y))))
    (defun %by-later (x) (%takes (lambda () x)))
    (defun %takes (f) (keep f))
    (defun %optional (x) (flet ((%take (&optional f) (keep f))) (%take (lambda () x))))
    (defun %no-key (x) (keep (find-if #'identity (list 1) :start 0 :allow-other-keys (lambda () x)))))
  (once (loop for f in '(%passed %inner %wrapped %called %taken %beside %by-later %optional %no-key) collect (funcall f 1))
        (t t t t t t t t t)))

(defcase closure-outlives-its-turn-of-a-loop
  (in-compiled-file
    (defun %previous (list &aux (last (constantly 0)) (sum 0))
      (dolist (x list sum)
        (let ((this (lambda () x)))
          (incf sum (funcall last))
          (setq last this))))
    (defun %chosen (list)
      (funcall (block nil (dolist (x list) (flet ((%this () x)) (when (evenp x) (return #'%this))))))))
  (once (list (%previous '(1 20 300)) (%chosen '(1 2 3))) (21 2)))

(defcase later-definition-may-keep-the-closure
  (in-compiled-file
    (declaim (notinline %uses))
    (defun %uses (f) (funcall f))
    (defun %gives (x) (%uses (lambda () x)))
    (defun %finds (x) (declare (notinline find-if)) (find-if (lambda (y) (eq x y)) '(1))))
  (setf (fdefinition '%uses) #'keep)
  (once (%gives 1) t)
  (once (let ((own #'find-if))
          (flet ((%bind (function) (handler-bind ((package-error #'continue)) (setf (fdefinition 'find-if) function))))
            (%bind (lambda (f list &rest more) (if (equal list '(1)) (keep f) (apply own f list more))))
            (unwind-protect (%finds 2) (%bind own))))
        t))

(defcase declaration-covers-only-what-nothing-else-has
  (in-compiled-file
    (defun %shared (x) (let ((f (lambda () x))) (let ((l (list f))) (declare (dynamic-extent l)) (keep (car (opaque l))))))
    (defun %safe (x) (declare (optimize (safety 3))) (let ((l (list x))) (declare (dynamic-extent l)) (keep l)))
    (defun %debugged (x) (let ((l (list x))) (declare (dynamic-extent l) (optimize (debug 3))) (keep l)))
    (defun %safe-rest (&rest l) (declare (dynamic-extent l) (optimize (safety 3))) (keep l))
    (defun %safe-function (x) (flet ((%f () x)) (declare (dynamic-extent #'%f) (optimize (safety 3))) (keep #'%f))))
  (once (loop for f in '(%shared %safe %debugged %safe-rest %safe-function) collect (funcall f 1)) (t t t t t)))

(defcase loop-of-tail-calls-stays-flat
  (in-compiled-file
    (defun %chain (n path) (if (zerop n) (length path) (let ((longer (cons n path))) (declare (dynamic-extent longer)) (%chain (1- n) longer))))
    (defun %ping (n) (if (find-if (lambda (x) (eql x n)) '(0)) :done (%pong n)))
    (defun %pong (n) (%ping (1- n)))
    (defun %walk (n path) (if (zerop n) (reduce #'+ path) (let ((longer (cons n path))) (declare (dynamic-extent longer)) (1+ (%walk (1- n) longer))))))
  (once (list (handler-case (%chain 1000000 '()) (storage-condition () :too-deep)) (%walk 100 '())) (1000000 5150))
  #+x86_64 (once (%ping 1000000) :done))

(defcase systems-condition-has-a-copy
  (in-compiled-file
    (defun %with (function x)
      (let ((list (list x (vector x 2) (lambda () x))) (text (make-array 2 :element-type 'character :initial-element #\a)))
        (declare (dynamic-extent list text))
        (handler-case (funcall function list text) (error (condition) condition))))
    (defun %rest (&rest more) (elt more 5))
    (defun %few (&rest more) (destructuring-bind (a b) more (list a b)))
    (defun %circle () (let ((list (list 1 2))) (declare (dynamic-extent list))
                        (setf (cddr list) list)
                        (handler-case (1+ (opaque list)) (error (condition) condition)))))
  (defun %shown (list) (if (reaches-stack-p list) :on-the-stack (list (first list) (coerce (second list) 'list) (funcall (third list)))))
  (defun %after (function) (later (%with function 1)))
  (once (%shown (type-error-datum (%after (lambda (list text) text (1+ list))))) (1 (1 2) 1))
  (once (%shown (type-error-datum (%after (lambda (list text) text (check-type list string))))) (1 (1 2) 1))
  (once (%shown (second (simple-condition-format-arguments (%after (lambda (list text) (error "~A ~A" text list)))))) (1 (1 2) 1))
  (once (%shown (first (type-error-datum (%after (lambda (list text) text (1+ (list list))))))) (1 (1 2) 1))
  (once (type-error-datum (%after (lambda (list text) list (1+ text)))) "aa")
  (once (loop for f in '(%rest %few) collect (and (search "(7)" (princ-to-string (later (handler-case (funcall f 7) (error (c) c))))) t)) (t t))
  (once (let ((list (type-error-datum (later (%circle))))) (list (second list) (eq list (cddr list)))) (2 t)))

(defcase users-condition-has-the-object-itself
  (define-condition %full () ((buffer :initarg :buffer :reader %buffer)))
  (in-compiled-file
    (defun %fill () (let ((buffer (list 1))) (declare (dynamic-extent buffer))
                      (handler-bind ((%full (lambda (c) (setf (car (%buffer c)) 2)))) (signal '%full :buffer buffer))
                      (car buffer))))
  (once (%fill) 2))

(defcase restart-outlives-its-extent
  (in-compiled-file
    (defun %case (x) (with-simple-restart (%skip "Skip ~A" x) (find-restart '%skip)))
    (defun %declared (x) (let ((l (list x))) (declare (dynamic-extent l)) (with-simple-restart (%skip "Skip ~A" l) (find-restart '%skip))))
    (defun %variable (x) (let ((f (lambda (s) (princ x s)))) (restart-bind ((%skip #'list :report-function f)) (find-restart '%skip))))
    (defun %counted (&aux (count 0))
      (restart-bind ((%count (lambda () (incf count)) :test-function (lambda (c) (declare (ignore c)) (< count 2))))
        (list (eq (find-restart '%count) (find-restart '%count))
              (loop repeat 5 while (find-restart '%count) collect (invoke-restart '%count)) count)))
    (defun %offer (function) (restart-bind ((%count function)) (invoke-restart '%count)))
    (defun %given (&aux (count 0)) (flet ((%add () (incf count))) (declare (dynamic-extent #'%add)) (funcall '%offer #'%add)) count))
  (defun %shown (restart) (if (reaches-stack-p (si::restart-report-function restart)) :on-the-stack (princ-to-string (later restart))))
  (once (loop for f in '(%case %declared %variable) collect (%shown (funcall f 1))) ("Skip 1" "Skip (1)" "1"))
  (once (signals control-error (invoke-restart (later (%case 1)))) t)
  (once (list (%counted) (%given)) ((t (1 2) 2) 1)))

(defcase restart-goes-with-its-condition
  (in-compiled-file
    (defun %signalled (condition) (restart-case (restart-case (signal condition) (%skip () :inner)) (%skip () :outer)))
    (defun %warned (condition) (restart-case (restart-case (warn condition) (%skip () :inner)) (%skip () :outer))))
  (once (loop with condition = (make-condition 'warning)
              for function in '(%signalled %warned)
              nconc (loop for asked in (list condition (make-condition 'warning) nil)
                          collect (handler-bind ((warning (lambda (c) (declare (ignore c)) (invoke-restart (find-restart '%skip asked)))))
                                    (funcall function condition))))
        (:inner :outer :inner :inner :outer :inner)))

(defcase debugger-has-a-copy
  (in-compiled-file
    (defvar %path)
    (defun %outer (x) (let ((list (list x 2))) (declare (dynamic-extent list)) (funcall '%inner list)))
    (defun %inner (list) (declare (optimize (debug 3))) (funcall '%binding list))
    (defun %binding (list) (let ((%path list)) (with-simple-restart (%skip "Skip") (funcall '%look)))))
  (defun %look ()
    (loop for index from (si:ihs-top) downto 1
          when (eq (si:ihs-fun index) '%inner)
            return (multiple-value-bind (locals specials functions blocks restarts) (si::ihs-environment index)
                     (declare (ignore functions blocks))
                     (list (cdr (assoc 'list locals)) (cdr (assoc '%path specials)) (mapcar #'restart-name restarts)))))
  (once (let ((seen (%outer 1))) (if (reaches-stack-p seen) :on-the-stack (list (first seen) (second seen) (length (third seen))))) ((1 2) (1 2) 1)))

(defcase prompt-remembers-a-copy
  (in-compiled-file
    (defvar %path)
    (defun %within (function) (let ((%path (list 1 2))) (declare (dynamic-extent %path)) (funcall function))))
  (once (let* ((* nil) (*standard-output* (make-broadcast-stream)) (*package* (find-package '#:traps))
               (*standard-input* (make-string-input-stream (format nil "~S~%(throw :leave nil)~%" '%path)))
               (*query-io* (make-two-way-stream *standard-input* *standard-output*)))
          (%within (lambda () (catch :leave (si::tpl :quiet t))))
          (if (reaches-stack-p *) :on-the-stack *))
        (1 2)))

(defcase type-on-the-stack-is-not-cached
  (in-compiled-file
    (defun %small-p (high) (let ((type (list 'integer 0 high))) (declare (dynamic-extent type))
                             (list (subtypep type '(unsigned-byte 8)) (subtypep '(eql 300) type)
                                   (eq (upgraded-array-element-type type) (upgraded-array-element-type '(unsigned-byte 8)))))))
  (once (mapcar '%small-p '(200 70000 200)) ((t nil t) (nil t nil) (t nil t))))

;; Some versions of ECL give such a thread the bindings of its parent.
#+threads
(defcase new-thread-has-copies
  (in-compiled-file
    (defvar %path '(0))
    (defun %start (x function)
      (let ((%path (list x)) (process (mp:make-process :name "child" :initial-bindings nil)))
        (declare (dynamic-extent %path))
        (mp:process-preset process function)
        (handler-bind ((warning (lambda (c) (setq *kept* (list x c)))))
          (with-simple-restart (%skip "Skip ~A" x)
            (mp:process-enable process))))))
  (once (let* ((gate (cell))
               (process (later (%start 0 (lambda ()
                                           (wait-until (lambda () (peek gate)))
                                           (or (some #'reaches-stack-p (list (symbol-value '%path) si::*handler-clusters* si::*restart-clusters*))
                                               (progn (signal 'warning) (mapc #'princ-to-string (compute-restarts)) (symbol-value '%path))))))))
          (poke gate t)
          (mp:process-join process))
        (0)))

#+threads
(defcase interrupt-may-jump-out-of-any-extent
  (in-compiled-file
    (defun %busy (x) (handler-case (restart-case (find-if (lambda (y) (eq x y)) '(1 2 3)) (%skip () :report (lambda (s) (princ x s)) 0))
                       (warning () 0))))
  (once (jumping-out 1 (lambda () (%busy 3))) t))
