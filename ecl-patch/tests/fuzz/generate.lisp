;;;; Makes a program from a seed. A program is (SIGNATURES . STEPS), and stays valid when any
;;;; step is taken out: it starts with empty classes, functions without methods, and objects of C0.
;;;;
;;;; A signature is (required-count tail). A step is (mode kind . operands), where the mode says
;;;; who compiles it: :EVAL, :COMPILE, or :STOCK for stock ECL's compiler.

(in-package #:fuzz)

(defparameter *classes* '(c0 c1 c2 c3 c4))
(defparameter *functions* '(f0 f1 f2))
(defparameter *objects* '(o0 o1 o2 o3))
(defparameter *slots* '(a b c shared))
(defparameter *literals* '(1 2 :k nil 1.5d0 100000000000000000000))
(defparameter *qualifiers*
  '((standard nil nil nil :before :after :around) (+ + + + :around) (list list list :around)
    (or or or :around) (weighed nil nil nil :before) (guarded nil nil nil :before)))

(defparameter *hooks* '(:initialize :read :fill :wrap :reinitialize))

(defparameter *odd-numbers* '(nan other-nan zero minus-zero))
(defparameter *traceable*
  '(f0 f1 make-instance allocate-instance initialize-instance reinitialize-instance shared-initialize clos:class-slots
    update-instance-for-redefined-class update-instance-for-different-class clos:slot-value-using-class
    (setf clos:slot-value-using-class) clos:slot-boundp-using-class compute-applicable-methods
    clos:compute-applicable-methods-using-classes clos:compute-effective-method))

(defvar *state*)
(defvar *surroundings* '() "See surroundings.lisp.")

(defun surrounded-by (what) (member what *surroundings*))

(defun roll (n)
  (setf *state* (ldb (byte 48 0) (+ (* *state* 25214903917) 11)))
  (mod (ash *state* -17) n))

(defun pick (list) (nth (roll (length list)) list))
(defun some-of (list one-in) (remove-if (lambda (x) x (plusp (roll one-in))) list))

(defun random-class ()
  "Superclasses come from earlier in *CLASSES*, latest first, so they always have an order."
  (let ((class (pick *classes*)))
    `(:class ,class ,(reverse (some-of (ldiff *classes* (member class *classes*)) 2))
             ,(loop for slot in (some-of (if (zerop (roll 2)) *slots* (reverse *slots*)) 2)
                    collect (list slot (and (or (eq slot 'shared) (plusp (roll 3))) (roll 100))))
             ,(loop for slot in (some-of '(a b) 8) collect (list slot (roll 100))))))

(defun random-initargs ()
  (loop for slot in (some-of (cons 'extra *slots*) 5) collect (list slot (roll 100))))

(defun odd-number (one-in)
  (and (surrounded-by :keys) (zerop (roll one-in)) (pick *odd-numbers*)))

(defun random-specializer (position &aux (odd (odd-number (if (zerop position) 3 12))))
  (case (roll (if (zerop position) 10 24))
    ((0 1 2 3 4) (if odd (list 'eql odd) (pick *classes*)))
    (5 (pick '(integer number symbol null standard-object)))
    (6 (list 'eql (pick (if (zerop (roll 2)) *objects* *literals*))))
    (t t)))

(defun random-surrounding ()
  (case (pick *surroundings*)
    (:finalizers `(:intrude :finalizer ,(1+ (roll (pick '(4 4 20 400)))) ,(zerop (roll 4))))
    (:interrupts `(:intrude :interrupt ,(1+ (roll (pick '(4 20 20 400)))) ,(zerop (roll 2))))
    (:tracing `(:trace ,(pick *traceable*) ,(plusp (roll 4))))))

(defun random-body (qualifier &optional (combination 'standard))
  (cond ((and *surroundings* (zerop (roll 5)))
         (if (surrounded-by :metaobjects) (pick '(:own-for-stock :own)) :own-for-stock))
        ((and (or (eq qualifier :around) (and (null qualifier) (eq combination 'standard))) (plusp (roll 4)))
         (pick '(:next :tail :tested :tested :tested :twice :arguments :assigned :escaping :function
                 :applied :macro :destroying)))
        (t (pick '(:plain :plain :plain :plain :closure :closure :values :values :values :throw)))))

(defun random-call (function signature)
  (destructuring-bind (count tail) signature
    `(:call ,function ,(pick '(:direct :funcall :apply))
            ,(loop repeat count collect (or (odd-number 2) (pick (if (plusp (roll 4)) *objects* *literals*))))
            ,(ecase tail
               (:none (and (zerop (roll 30)) '(5)))
               (:optional (pick '(() (5))))
               (:rest (loop for i below (pick '(0 1 2 7 70)) collect i))
               (:key (pick '(() (:k 5) (:j 1 :k 5) (:k 5 :k 6))))))))

(defun generate (seed modes &aux (*state* (* seed 2654435761)))
  (let ((signatures (loop for nil in *functions*
                          collect (list (pick '(1 1 2 2 3 4 5 6)) (pick '(:none :none :optional :rest :key)))))
        (combinations (loop for nil in *functions* collect 'standard))
        (methods '())
        (uses '()))
    (labels ((use (step) (car (push step uses)))
             ;; Without one, few calls would find a method that ends the chain.
             (default-method (f)
               (push (list (nth f *functions*) (second (assoc (nth f combinations) *qualifiers*))
                           (make-list (first (nth f signatures)) :initial-element t))
                     methods)
               `(:method ,@(first methods) ,(pick '(:plain :closure :values)) ,(roll 1000)))
             (random-generic (f &optional (combination (first (pick *qualifiers*))))
               `(:generic ,(nth f *functions*) ,(setf (nth f combinations) combination) ,(zerop (roll 2))))
             (random-step (&aux (f (pick '(0 0 0 1 1 2))) (function (nth f *functions*)))
               (let ((qualifier (pick (rest (assoc (nth f combinations) *qualifiers*)))))
                 (case (roll 38)
                   ((0 1 2 3) (random-class))
                   ((4 5 6 7 8 9 10)
                    (push (list function qualifier
                                (loop for i below (first (nth f signatures)) collect (random-specializer i)))
                          methods)
                    `(:method ,@(first methods) ,(random-body qualifier (nth f combinations)) ,(roll 1000)))
                   (11 (and methods `(:method ,@(pick methods) ,(random-body nil) ,(roll 1000))))
                   (12 (and methods `(:remove ,@(pick methods))))
                   (13 (case (roll 4)
                         (0 (random-generic f))
                         (1 (default-method f))
                         (t (random-generic f (nth f combinations)))))
                   ((14 15) `(:change ,(pick *objects*) ,(pick *classes*)))
                   (16 (pick `((:obsolete ,(pick *classes*))
                               (:hook ,(pick *hooks*) ,(pick *classes*) ,(plusp (roll 3)))
                               (:hook ,(pick *hooks*) ,(pick *classes*) t))))
                   ((17 18) (use `(:make ,(pick *objects*) ,(pick *classes*) ,(pick '(:constant :class :apply))
                                         ,(random-initargs))))
                   (36 (use `(:again ,(pick *objects*) ,(random-initargs))))
                   (37 `(:hook ,(pick *hooks*) ,(pick *classes*) ,(plusp (roll 3))))
                   ((19 20 21) (use `(:read ,(pick *objects*) ,(pick *slots*) ,(pick '(:accessor :name :boundp)))))
                   (22 (use `(:write ,(pick *objects*) ,(pick *slots*) ,(pick '(:accessor :name)) ,(roll 100))))
                   ((23 24 25 26) (use (random-call function (nth f signatures))))
                   ;; Only a repeated use can get a stale answer.
                   (t (if (and (surrounded-by :sites) (zerop (roll 6)))
                          (use `(:test ,(pick *objects*) ,(pick *classes*) ,(pick *slots*)))
                          (and uses (pick uses))))))))
      (cons signatures
            (loop for i below 120
                  for step = (cond ((< i 4) (random-class))
                                   ((< i 8) `(:change ,(nth (- i 4) *objects*) ,(pick *classes*)))
                                   ((< i 11) (if (zerop (roll 2)) (random-generic (- i 8)) (random-step)))
                                   ((< i 14) (default-method (- i 11)))
                                   ((and *surroundings* (zerop (roll 10))) (random-surrounding))
                                   (t (random-step)))
                  when step
                    collect (cons (if (member (first step) '(:method :call :make :again :read :write)) (pick modes) :eval)
                                  step))))))
