;;;; Hash tables: their order, changes during a walk, their cost at any size, and threads.

(in-package #:traps)

(defun keys-of (table) (loop for key being the hash-keys of table collect key))

(defun table-with (keys &rest options)
  (let ((table (apply #'make-hash-table options)))
    (dolist (key keys table) (setf (gethash key table) t))))

(defparameter *kinds-of-table*
  `((:test eq) (:test eql) (:test equal) (:test equalp) (:test eq :weakness :key) (:test equal :weakness :value)
    (:test ,#'eql :synchronized t) (:test ,(lambda (a b) (eq a b)) :hash-function ,#'sxhash)))

(defcase a-table-is-walked-in-the-order-of-its-keys-coming
  (defparameter %keys (loop for i below 3000 collect (if (evenp i) (list i) (make-symbol (princ-to-string i)))))
  (once (loop for options in *kinds-of-table*
              for table = (apply #'table-with %keys options)
              always (and (every #'eq %keys (keys-of table)) (every #'eq %keys (keys-of (si::copy-hash-table table)))
                          (let ((seen '())) (maphash (lambda (key value) value (push key seen)) table) (equal (reverse seen) %keys))))
        t))

;; The table grows many times meanwhile.
(defcase a-walk-meets-each-entry-once-whatever-is-added-or-removed
  (defun %walk (options count &aux (table (apply #'table-with (loop for i below count collect i) options)) (seen '()))
    (maphash (lambda (key value)
               (when (< key count)
                 (push (cons key value) seen)
                 (dotimes (i 20) (setf (gethash (+ count (* 20 key) i) table) t))
                 (when (zerop (mod key 3)) (remhash (1+ key) table) (remhash (1- key) table))
                 (when (gethash (+ key 2) table) (setf (gethash (+ key 2) table) :changed))))
             table)
    (equal (reverse seen) (loop for i below count unless (= (mod i 3) 1)
                                collect (cons i (if (or (< i 2) (zerop (mod i 3))) t :changed)))))
  (once (loop for options in *kinds-of-table* always (loop for count in '(1 3 6 9 30 900) always (%walk options count))) t)
  (once (let ((table (table-with '(1 2 3))) (steps 0))
          (maphash (lambda (key value) (incf steps) (setf (gethash (+ key 10) table) value)) table)
          (list steps (hash-table-count table)))
        (3 6))
  (once (let ((table (table-with '(1 2 3))) (steps 0))
          (maphash (lambda (key value) key value (incf steps) (clrhash table)) table)
          steps)
        1))

(defcase an-iterator-outlasts-the-growth-of-its-table
  (once (let ((table (table-with '(a b c))))
          (with-hash-table-iterator (next table)
            (list (nth-value 1 (next))
                  (progn (dotimes (i 5000) (setf (gethash i table) i)) (setf (gethash 'b table) :new) (rest (multiple-value-list (next))))
                  (progn (remhash 'c table) (next))
                  (next))))
        (a (b :new) nil nil)))

(defcase a-table-has-the-room-that-it-was-asked-for
  (once (let ((table (table-with (loop for i below 100 collect i) :size 100))) (hash-table-size table)) 100)
  (once (let ((table (table-with (loop for i below 5000 collect i))))
          (= (hash-table-size table) (hash-table-size (make-hash-table :size (hash-table-size table)))))
        t)
  (once (let ((table (make-hash-table :size 16)))
          (dotimes (i 100000 (hash-table-size table)) (setf (gethash i table) i) (remhash (- i 8) table)))
        16)
  (once (signals error (make-hash-table :size (expt 2 40))) t))

(defcase a-table-that-was-cleared-has-no-old-key
  (once (loop for options in *kinds-of-table*
              always (let ((table (apply #'table-with (loop for i below 50000 collect i) options)))
                       (loop repeat 3
                             always (progn (clrhash table)
                                           (and (notany (lambda (i) (gethash i table)) '(0 1 2 40000))
                                                (progn (dolist (i '(2 40000 1 0)) (setf (gethash i table) t)) (remhash 1 table))
                                                (equal (keys-of table) '(2 40000 0)))))))
        t))

;; On stock each of these takes minutes, which the harness does not allow.
(defcase keys-that-are-alike-do-not-pile-up
  (defstruct (%point (:constructor %make-point)) x y)
  (defclass %thing () ())
  (defun %count (test make) (hash-table-count (table-with (loop for i below 300000 collect (funcall make i)) :test test)))
  (once (list (%count 'eq #'list) (%count 'equal (lambda (i) (list 'a 'b 'c i))) (%count 'equalp (lambda (i) (%make-point :x 1 :y i)))
              (%count 'equalp (lambda (i) i (make-instance '%thing))) (%count 'eql (lambda (i) (ash i 24)))
              (hash-table-count (table-with (loop for i below 300000 collect i) :rehash-size 1 :rehash-threshold 1)))
        (300000 300000 300000 300000 300000 300000)))

(defcase keys-that-are-the-same-by-the-test-hash-alike
  (defstruct (%box (:constructor %make-box)) a b)
  (defun %finds (test a b) (values (gethash b (table-with (list a) :test test))))
  (defun %circle () (let ((list (list 1 2))) (nconc list list)))
  (once (loop for length below 40
              for text = (make-string length :initial-element (code-char 233))
              always (and (%finds 'equal text (coerce text 'base-string)) (%finds 'equal (list (coerce text 'base-string)) (list text))
                          (%finds 'equalp text (coerce (string-upcase text) 'simple-vector))))
        t)
  (once (list (%finds 'equalp (%make-box :a 1 :b "x") (%make-box :a 1d0 :b "X")) (%finds 'equalp (list 1 2 3 #c(4d0 0d0)) (list 1 2 3 4))
              (%finds 'equalp #2a((1 #\a)) #2a((1.0 #\A))) (%finds 'equal (list 1 2 3 #p"/a/b") (list 1 2 3 (pathname "/a/b")))
              (%finds 'equalp (table-with '(1)) (table-with '(1))) (let ((circle (%circle))) (and (%finds 'equal circle circle) (%finds 'equalp circle circle))))
        (t t t t t t)))

(defcase a-weak-table-makes-room-by-dropping-its-dead
  (defparameter %table (make-hash-table :test 'eq :weakness :key))
  (join (spawn (lambda () (dotimes (round 40) (dotimes (i 1000) (setf (gethash (list i) %table) i)) (collect-garbage)))))
  (once (< (hash-table-size %table) 10000) t))

(defcase a-synchronized-table-loses-nothing-among-threads
  (defun %share (test make &aux (table (make-hash-table :test test :synchronized t)))
    (list (mapcar #'join (loop for n below 4
                               collect (let ((n n))
                                         (spawn (lambda ()
                                                  (loop for i from n below 40000 by 4
                                                        do (setf (gethash (funcall make i) table) i)
                                                        always (eql i (gethash (funcall make i) table))
                                                        do (when (zerop (mod i 5)) (remhash (funcall make i) table))))))))
          (hash-table-count table)))
  (once (list (%share 'eql #'identity) (%share 'equal #'princ-to-string) (%share 'equal #'list)) (((t t t t) 32000) ((t t t t) 32000) ((t t t t) 32000))))

;; It may lose entries.
(defcase a-table-that-threads-race-on-gives-no-other-value-and-ends
  (defun %race (table)
    (loop for i below 3000 always (progn (setf (gethash (mod i 700) table) :value) (when (zerop (mod i 7)) (remhash (mod i 50) table))
                                         (member (gethash (mod (* i 3) 900) table) '(nil :value)))))
  (once (loop repeat 100
              always (let ((table (make-hash-table)))
                       (equal '(t t t) (mapcar #'join (loop repeat 3 collect (spawn (lambda () (%race table))))))))
        t))

#+threads
(defcase a-jump-out-of-a-change-leaves-a-table-whole
  (defparameter %table (make-hash-table :test 'equal))
  (defparameter %next 0)
  (once (jumping-out 1 (lambda () (let ((i (incf %next))) (setf (gethash (list i) %table) i) (remhash (list (- i 20000)) %table)))) t)
  (once (let ((keys (keys-of %table)))
          (list (= (length keys) (hash-table-count %table)) (every (lambda (key) (eql (first key) (gethash key %table))) keys)))
        (t t)))
