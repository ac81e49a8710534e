;;;; The interpreter uses a binding again only if nothing can see it. EVAL makes each of these bytecodes.

(in-package #:traps)

(defun churn () (eval '(labels ((down (n) (let ((a :other) (b :other)) (if (zerop n) (list a b) (down (1- n)))))) (down 50))))

(defcase closures-keep-their-bindings
  (defun %later (form) (let ((functions (eval form))) (churn) (mapcar #'funcall functions)))
  (always (%later '(let ((all '())) (dotimes (i 3 all) (let ((j (* i i))) (let ((k j)) k) (push (lambda () j) all))))) (4 1 0))
  (always (%later '(let ((a 1)) (flet ((f () a)) (let ((b 2)) (labels ((g () (list a b))) (list #'f #'g)))))) (1 (1 2)))
  (always (%later '(let ((a 1)) (block out (let ((b 2)) (return-from out (list (lambda () (list a b)))))))) ((1 2)))
  (always (%later '(let ((a 1)) (catch :out (let ((b 2)) (let ((c 3)) (throw :out (list (lambda () (list a b c))))))))) ((1 2 3)))
  (always (%later '(let ((all '()) (n 0))
                    (tagbody again (let ((m (incf n))) (when (oddp m) (push (lambda () m) all)) (when (< m 5) (go again))))
                    all))
          (5 3 1))
  (always (%later '(let ((all '()) (a 1))
                    (block out (unwind-protect (let ((b 2)) (push (lambda () b) all) (return-from out)) (let ((c 3)) (push (lambda () (+ a c)) all))))
                    all))
          (4 2)))

(defcase a-jump-within-a-function-undoes-all-that-it-passes
  (defvar %special 0)
  (always (eval '(let ((n 0) (seen '()))
                  (tagbody again (push %special seen) (let ((%special (incf n))) (when (< n 3) (go again))))
                  (list seen %special)))
          ((0 0 0) 0))
  (always (eval '(list 1 (block out (list 2 3 (let ((a 4)) (return-from out a)))) 5)) (1 4 5))
  (always (eval '(multiple-value-list (block out (let ((a 1)) (return-from out (values a 2 3)))))) (1 2 3))
  (always (eval '(multiple-value-list (block out (return-from out (values))))) ())
  (always (noting (eval '(block out (unwind-protect (return-from out 1) (note :cleanup))))) (1 :cleanup))
  (always (eval '(labels ((down (n exit) (block here (if (zerop n) (funcall exit) (list (down (1- n) (or exit (lambda () (return-from here n)))))))))
                  (down 3 nil)))
          3)
  (always (eval '(let ((n 0)) (tagbody outer (tagbody inner (when (oddp (incf n)) (go inner)) (when (< n 9) (go outer)))) n)) 10))

(defcase a-binding-that-has-ended-keeps-nothing-alive
  (defparameter %pointers (eval '(loop repeat 50 collect (let* ((a (list 1)) (b (ext:make-weak-pointer a))) b))))
  (defun %down (n) (if (zerop n) '() (let ((a (make-string 9))) (cons (ext:make-weak-pointer a) (%down (1- n))))))
  (setq %pointers (append %pointers (%down 200)))
  (dotimes (i 3) (collect-garbage))
  (once (< (count-if #'ext:weak-pointer-value %pointers) 25) t))

;; Only where a frame's bindings are a list of pairs, as in 24.5.10. Later versions have them on the stack, which nobody may keep.
(defcase bindings-that-a-debugger-was-shown-stay-as-they-were
  (defun %shown () (loop for i from (si::ihs-top) above 0 when (eq (ignore-errors (si::compiled-function-name (si::ihs-fun i))) '%watched) return (si::ihs-env i)))
  (defun %pairs (env) (and (consp env) (consp (first env)) (eql (cdr (first env)) 6) env))
  (eval '(defun %watched (x) (let ((y (1+ x))) (list (%pairs (%shown)) y))))
  (once (let* ((shown (first (funcall '%watched 5))) (before (prin1-to-string shown)))
          (churn)
          (string= before (prin1-to-string shown)))
        t))

#+threads
(defcase an-interrupt-takes-no-binding-from-under-the-interpreter
  (defparameter %sum (eval '(lambda (n) (let ((sum 0)) (dotimes (i n sum) (let ((a i) (b 1)) (let ((c (+ a b))) (incf sum c))))))))
  (defparameter %intruder (eval '(lambda () (let ((x :x) (y :y)) (let ((z :z)) (lambda () (list x y z)))))))
  (defparameter %closures '())
  (defparameter %stop (cell))
  (defparameter %thread (spawn (lambda () (loop until (peek %stop) always (eql (funcall %sum 2000) 2001000)))))
  (dotimes (i 3000) (interrupt %thread (lambda () (push (funcall %intruder) %closures))) (sleep 0.0001))
  (poke %stop t)
  (once (list (join %thread) (remove-duplicates (mapcar #'funcall %closures) :test #'equal)) (t ((:x :y :z)))))
